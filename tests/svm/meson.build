suites = {
  'kernels': ['kernels'],
  'general': ['api', 'sweep'],
  'quick': ['libsvm_data', 'calibration', 'folds', 'libsvm_model', 'date', 'columns', 'ranges'],
}
on_host_too += {'svm/kernels': 'host-kernels', 'svm/api': 'host', 'svm/sweep': 'host-long'}

# These files are linked into two tests, so that the SVM's programs are compiled once for each.
more_sources += {
  'svm/api': files('scheduling.c', 'passes.c', 'progress.c', 'queues.c', 'refusals.c', 'scaling.c'),
  'svm/kernels': files(
    'layouts.c', 'prediction.c', 'probabilities.c', 'memory.c', 'tensors.c', 'training.c', 'validation.c', 'weights.c',
    'extremes.c', 'finding.c', 'large_models.c', 'rounds.c',
  ),
}
