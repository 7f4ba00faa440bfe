source_text_sources += files(
  'build_log.c', 'computed_includes.c', 'include_search.c', 'includes.c', 'options.c', 'private_bytes.c',
  'range_reads.c', 'source.c',
)
