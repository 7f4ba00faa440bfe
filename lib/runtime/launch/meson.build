runtime_sources += files('arguments.c', 'launch.c', 'sliced_launch.c')
