reference_sources = files(
  'conv.c', 'elementwise.c', 'histogram.c', 'optimality.c', 'plain_svm.c', 'reduce.c', 'reference.c', 'softmax.c',
  'svm.c',
)
