source_text_sources += files(
  'assumptions.c', 'branches.c', 'condition.c', 'defines.c', 'file_access.c', 'lines.c', 'macros.c', 'predefined.c',
  'preprocessor.c', 'tokens.c',
)
