svm_sources += files(
  'assemble.c', 'calibration.c', 'climber.c', 'params.c', 'probability.c', 'train.c', 'trainer.c', 'validate.c',
)
