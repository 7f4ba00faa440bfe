runtime_sources += files(
  'calls.c', 'device.c', 'image.c', 'kernel.c', 'launch.c', 'memory.c', 'pool.c', 'queue.c', 'registry.c', 'threads.c',
  'transfer.c',
)
