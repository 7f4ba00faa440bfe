svm_sources += files('arrays.c', 'cell.c', 'columns.c', 'date.c', 'libsvm_model.c', 'model.c', 'model_file.c')
