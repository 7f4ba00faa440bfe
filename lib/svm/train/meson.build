svm_sources += files(
  'assemble.c', 'calibration.c', 'cross_validation.c', 'params.c', 'placement.c', 'probability.c', 'train.c',
)
