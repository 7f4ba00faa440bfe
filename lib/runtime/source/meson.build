source_text_sources += files(
  'build_log.c', 'computed_includes.c', 'include_search.c', 'includes.c', 'line_marks.c', 'options.c', 'pieces.c',
  'private_bytes.c', 'range_reads.c', 'source.c', 'supplied_headers.c',
)
