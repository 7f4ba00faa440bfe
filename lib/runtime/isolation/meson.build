runtime_sources += files(
  'channel.c', 'helper.c', 'isolation.c', 'probe_lock.c', 'requests.c', 'shared_heap.c', 'shortage.c', 'spin.c',
  'verdict.c',
)
