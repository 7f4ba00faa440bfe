ops_sources += files('family.c', 'iterator.c', 'tensor.c', 'tensor_transfer.c')
