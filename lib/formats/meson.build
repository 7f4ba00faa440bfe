format_sources = files('build_log.c', 'bundle.c', 'cl_branches.c', 'cl_lines.c', 'cl_source.c', 'entry.c', 'fields.c',
                       'libsvm_data.c', 'libsvm_model.c', 'libsvm_range.c', 'npy.c', 'ranking.c', 'record.c',
                       'record_decode.c', 'record_encode.c', 'record_files.c', 'record_log.c', 'record_reader.c',
                       'scanner.c', 'source.c', 'sparse.c', 'tensorboard.c', 'verdict.c')
