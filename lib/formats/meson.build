format_sources = files(
  'build_log.c', 'bundle.c', 'cell.c', 'cl_branches.c', 'cl_lines.c', 'cl_source.c', 'csv.c', 'encoding.c', 'entry.c',
  'date.c', 'date_scan.c',
  'fields.c', 'libsvm_data.c', 'libsvm_model.c', 'libsvm_range.c', 'model_file.c', 'npy.c', 'ranking.c', 'record.c',
  'record_decode.c', 'record_encode.c', 'record_files.c', 'record_log.c', 'record_reader.c', 'scanner.c', 'schema.c',
  'sheet.c', 'sheet_header.c', 'sheet_row_names.c', 'source.c', 'sparse.c', 'tensorboard.c', 'verdict.c',
)
