format_sources = files('cl_source.c', 'entry.c', 'libsvm_data.c', 'libsvm_model.c', 'npy.c', 'scanner.c', 'sparse.c',
                       'verdict.c')
