# What the svm commands share beyond their data: options, searches, models and results.
program_sources += files(
  'auc.c', 'auto_score.c', 'auto_search.c', 'auto_split.c', 'auto_task.c', 'confusion.c', 'grid.c', 'groups.c',
  'heat_map.c', 'interval.c', 'models.c', 'predictions.c', 'results.c', 'subset.c', 'svm_lines.c', 'svm_run.c',
  'training.c', 'training_options.c', 'xml.c',
)
