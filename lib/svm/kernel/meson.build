svm_sources += files(
  'cache.c', 'device.c', 'exact.c', 'find.c', 'matrix.c', 'points.c', 'stats.c', 'transform.c', 'write_point.c',
)
