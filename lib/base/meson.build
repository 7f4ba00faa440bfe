base_sources = files(
  'crc32c.c', 'decimal.c', 'error.c', 'fields.c', 'file.c', 'growing_file.c', 'handle.c', 'hash.c', 'log.c', 'memory.c',
  'number_read.c', 'number_write.c', 'parallel.c', 'scanner.c', 'type.c', 'utf8.c', 'worker.c',
)
base_arguments = ['-DKILN_BUILDING', '-DKN_VERSION="@0@"'.format(meson.project_version())]
cc.has_header('xxhash.h', required: true)
