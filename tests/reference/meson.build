reference_sources = files('optimality.c', 'plain_svm.c', 'svm.c')
