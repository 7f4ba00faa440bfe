base_sources = files('error.c', 'file.c', 'hash.c', 'log.c', 'memory.c', 'number.c', 'parallel.c', 'type.c', 'worker.c')
base_arguments = ['-DKILN_BUILDING', '-DKN_VERSION="@0@"'.format(meson.project_version())]
cc.has_header('xxhash.h', required: true)
