ops_sources += files('family.c', 'iterator.c', 'reference.c', 'selftest.c', 'tensor.c')
