ops_sources += files('launch.c', 'softmax.c')
