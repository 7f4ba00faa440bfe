builtin_sources = files(
  'check_elementwise.c', 'check_histogram.c', 'check_products.c', 'check_rows.c', 'check_svm.c', 'exam.c', 'programs.c',
  'selftest.c', 'tune.c',
)
