format_sources = files(
  'build_log.c', 'bundle.c', 'cell.c', 'cl_branches.c', 'cl_choices.c', 'cl_computed.c', 'cl_condition.c',
  'cl_defines.c', 'cl_lines.c', 'cl_macros.c', 'cl_options.c', 'cl_predefined.c', 'cl_preprocessor.c',
  'cl_private_bytes.c', 'cl_range_reads.c', 'cl_search.c', 'cl_source.c', 'cl_tokens.c', 'cl_unexpanded.c', 'csv.c',
  'date.c', 'date_scan.c', 'encoding.c', 'entry.c', 'fields.c', 'libsvm_data.c', 'libsvm_model.c', 'libsvm_range.c',
  'model_file.c', 'npy.c', 'ranking.c', 'record.c', 'record_decode.c', 'record_encode.c', 'record_files.c',
  'record_log.c', 'record_reader.c', 'scanner.c', 'schema.c', 'sheet.c', 'sheet_header.c', 'sheet_row_names.c',
  'source.c', 'sparse.c', 'tensorboard.c', 'verdict.c',
)
