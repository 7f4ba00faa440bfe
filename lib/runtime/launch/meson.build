runtime_sources += files('arguments.c', 'guard.c', 'launch.c', 'sliced_launch.c')
