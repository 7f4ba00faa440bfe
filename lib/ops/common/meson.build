ops_sources += files('check.c', 'kernels.c', 'iterator.c', 'reference.c', 'selftest.c', 'tensor.c')
