ops_sources += files('histogram.c', 'keyed_input.c', 'launch.c')
