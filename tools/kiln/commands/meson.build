# One file for each command.
program_sources += files(
  'bench.c', 'bundle.c', 'cache.c', 'compile.c', 'devices.c', 'find.c', 'log.c', 'run.c', 'selftest.c', 'stats.c',
  'tune.c',
)

# One file for each command of kiln svm.
program_sources += files('svm_auto.c', 'svm_export.c', 'svm_grid.c', 'svm_predict.c', 'svm_scale.c', 'svm_train.c')
