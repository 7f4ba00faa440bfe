runtime_sources += files(
  'arguments.c', 'coarsened.c', 'group_size.c', 'guard.c', 'launch.c', 'paced_launch.c', 'sliced_launch.c', 'verified_launch.c',
)
