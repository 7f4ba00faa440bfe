source_text_sources += files(
  'build_key.c',
  'build_log.c', 'call_graph.c', 'computed_includes.c', 'group_use.c', 'include_search.c', 'includes.c', 'line_marks.c',
  'options.c', 'pieces.c', 'private_bytes.c', 'range_reads.c', 'source.c', 'supplied_headers.c', 'typedefs.c',
)
