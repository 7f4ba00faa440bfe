svm_sources += files(
  'cell.c', 'columns.c', 'date.c', 'date_scan.c', 'libsvm_model.c', 'model.c', 'model_file.c', 'schema.c',
)
