os_sources = files('posix.c', 'posix_child.c', 'posix_drivers.c', 'posix_files.c', 'posix_signals.c')
os_tool_sources = files('posix_tool.c')
os_dependencies = [dependency('threads'), cc.find_library('dl', required: false), cc.find_library('m', required: false)]
