recorder_sources = files(
  'export.c', 'record.c', 'record_decode.c', 'record_encode.c', 'record_files.c', 'record_log.c', 'record_reader.c',
  'recorder.c', 'report.c', 'tensorboard.c',
)
