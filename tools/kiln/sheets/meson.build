# Reading a sheet: from its bytes to cells, and then from its columns to features.
sheet_sources = files('csv.c', 'encoding.c', 'schema.c', 'sheet.c', 'sheet_header.c')
program_sources += sheet_sources + files(
  'names.c', 'rows.c', 'table.c', 'table_dates.c', 'table_encode.c', 'table_match.c', 'table_missing.c',
  'table_options.c', 'table_print.c', 'table_roles.c', 'table_values.c',
)
