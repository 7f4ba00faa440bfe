# The library finds the helper relative to itself. Building it here gives the build folder an installation's layout.
helper = executable('kiln-helper', '../tools/helper/main.c', '../tools/helper/store.c', server_sources, os_tool_sources,
  c_args: base_arguments,
  dependencies: [kiln_internal_dep, os_entry_dep, os_tool_dep],
  install: true,
  install_dir: get_option('libexecdir'),
)
