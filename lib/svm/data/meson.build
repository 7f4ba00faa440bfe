svm_sources += files(
  'classes.c', 'data.c', 'folds.c', 'libsvm_data.c', 'range_file.c', 'scaling.c', 'score.c', 'sparse.c',
)
