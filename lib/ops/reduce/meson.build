ops_sources += files('descriptor.c', 'reduce.c', 'reference.c')
kernel_files += {'kn_reduce_cl': 'reduce/reduce.cl'}
