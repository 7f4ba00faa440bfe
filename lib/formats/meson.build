format_sources = files('build_log.c', 'bundle.c', 'cl_branches.c', 'cl_lines.c', 'cl_source.c', 'entry.c', 'fields.c',
                       'libsvm_data.c', 'libsvm_model.c', 'libsvm_range.c', 'npy.c', 'ranking.c', 'scanner.c',
                       'source.c', 'sparse.c', 'verdict.c')
