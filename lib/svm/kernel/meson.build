svm_sources += files(
  'centre.c', 'device.c', 'exact.c', 'find.c', 'frame.c', 'line_cache.c', 'lines.c', 'points.c', 'survey.c',
)
