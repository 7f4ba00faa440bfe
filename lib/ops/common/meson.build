ops_sources += files('kernels.c', 'iterator.c', 'reference.c', 'selftest.c', 'tensor.c')
