# Model selection, for kiln svm grid and kiln svm auto.
program_sources += files(
  'auto_score.c', 'auto_search.c', 'auto_split.c', 'auto_task.c', 'grid.c', 'heat_map.c', 'subset.c',
)
