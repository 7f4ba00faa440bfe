svm_sources += files(
  'batch.c', 'check.c', 'exact_model.c', 'expansion.c', 'predict.c', 'predict_tensor.c', 'predictor.c', 'recheck.c',
)
