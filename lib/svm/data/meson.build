svm_sources += files(
  'classes.c', 'data.c', 'folds.c', 'indices.c', 'libsvm_data.c', 'libsvm_range.c', 'scaling.c', 'score.c', 'sparse.c',
)
