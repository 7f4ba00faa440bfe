os_sources = files('posix.c', 'posix_child.c', 'posix_drivers.c', 'posix_files.c', 'posix_signals.c')
os_tool_sources = files('posix_tool.c')
os_dependencies = [dependency('threads'), cc.find_library('dl', required: false), cc.find_library('m', required: false)]

# The same for the build machine, which runs kiln-embed during a cross build.
if meson.is_cross_build()
  native_cc = meson.get_compiler('c', native: true)
  native_os_sources = os_sources
  native_os_dependencies = [
    declare_dependency(compile_args: '-D_XOPEN_SOURCE=700'),
    dependency('threads', native: true),
    native_cc.find_library('dl', required: false),
    native_cc.find_library('m', required: false),
  ]
endif
