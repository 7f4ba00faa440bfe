base_sources = files('decimal.c', 'error.c', 'file.c', 'hash.c', 'log.c', 'memory.c', 'number_read.c',
                     'number_write.c', 'parallel.c', 'type.c', 'worker.c')
base_arguments = ['-DKILN_BUILDING', '-DKN_VERSION="@0@"'.format(meson.project_version())]
cc.has_header('xxhash.h', required: true)
