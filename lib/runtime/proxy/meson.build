runtime_sources += files(
  'background.c', 'calls.c', 'commands.c', 'copies.c', 'devices.c', 'launches.c', 'maps.c', 'memory.c', 'programs.c', 'proxy.c', 'queues.c',
  'transfers.c',
)
