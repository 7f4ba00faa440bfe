runtime_sources += files(
  'callers.c', 'calls.c', 'device.c', 'image.c', 'kernel.c', 'launch.c', 'memory.c', 'queue.c', 'registry.c',
  'schedule.c', 'threads.c', 'transfer.c',
)
