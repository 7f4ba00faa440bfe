# What the svm commands share: their samples, their options, their devices and their results.
program_sources += files(
  'counts.c', 'libsvm_output.c', 'predictions.c', 'report.c', 'results.c', 'samples.c', 'svm_calls.c', 'svm_run.c',
  'training.c',
)
