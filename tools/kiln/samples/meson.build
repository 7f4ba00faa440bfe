# Reading the SVM's data: LIBSVM's text, sheets and .npy files.
program_sources += files(
  'columns.c', 'names.c', 'samples.c', 'sheet_options.c', 'table.c', 'table_claims.c', 'table_dates.c',
  'table_encode.c', 'table_faults.c', 'table_gaps.c', 'table_match.c', 'table_places.c', 'table_roles.c',
  'table_text.c', 'table_totals.c', 'table_values.c',
)
