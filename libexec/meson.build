# The library finds the helper relative to itself. Building it here gives the build folder an installation's layout.
helper = executable('kiln-helper', '../tools/helper/main.c',
  c_args: base_arguments,
  dependencies: kiln_internal_dep,
  install: true,
  install_dir: get_option('libexecdir'),
)
