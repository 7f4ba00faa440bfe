svm_sources += files(
  'batch.c', 'batch_cpu.c', 'batch_gpu.c', 'check.c', 'exact_model.c', 'expansion.c', 'pack.c', 'predict.c',
  'predict_tensor.c', 'predictor.c', 'recheck.c', 'runs.c',
)
