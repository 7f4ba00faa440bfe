source_text_sources += files(
  'branches.c', 'choices.c', 'condition.c', 'defines.c', 'lines.c', 'macros.c', 'predefined.c', 'preprocessor.c',
  'tokens.c', 'unexpanded.c',
)
