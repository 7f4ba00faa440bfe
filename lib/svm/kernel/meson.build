svm_sources += files(
  'cache.c', 'centre.c', 'device.c', 'exact.c', 'find.c', 'matrix.c', 'points.c', 'stats.c', 'transform.c',
)
