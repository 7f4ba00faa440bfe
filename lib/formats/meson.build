format_sources = files('csv.c', 'encoding.c', 'sheet.c', 'sheet_header.c', 'sheet_row_names.c')
