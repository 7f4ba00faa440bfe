# The library finds the helper relative to itself. Building it here gives the build folder an installation's layout.
helper = executable('kiln-helper', '../tools/helper/main.c', '../tools/helper/store.c', server_sources, os_tool_sources,
  c_args: base_arguments,
  dependencies: [kiln_internal_dep, os_entry_dep, os_tool_dep],
  install: true,
  install_dir: get_option('libexecdir'),
)

# `kiln compile --check-for` finds this one in the same way. It exports two functions that take the place of libdrm's.
if build_program and host_machine.system() == 'linux'
  executable('kiln-gpu-build', '../tools/gpu-build/comgr.c', '../tools/gpu-build/main.c', '../tools/gpu-build/rusticl.c',
    dependencies: [kiln_internal_dep.partial_dependency(compile_args: true, includes: true), os_dependencies],
    export_dynamic: true,
    install: true,
    install_dir: get_option('libexecdir'),
  )
endif
