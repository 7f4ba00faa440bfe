svm_sources += files(
  'batch.c', 'exact_model.c', 'expansion.c', 'predict.c', 'predict_tensor.c', 'predictor.c', 'recheck.c',
)
