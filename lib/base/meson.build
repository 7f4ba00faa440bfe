base_sources = files(
  'decimal.c', 'error.c', 'fields.c', 'file.c', 'hash.c', 'libsvm_number_read.c', 'libsvm_number_write.c',
  'log.c', 'memory.c', 'number.c', 'scanner.c', 'scheduler.c', 'utf8.c',
)
base_export_sources = files('exports.c')
base_arguments = ['-DKILN_BUILDING', '-DKN_VERSION="@0@"'.format(meson.project_version())]
cc.has_header('xxhash.h', required: true)

# These objects go into the library. They define no public symbol, so a program can also link them as a private copy.
os_and_base = static_library('os-and-base', os_sources, base_sources,
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
