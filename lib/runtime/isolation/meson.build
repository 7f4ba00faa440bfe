runtime_sources += files('guard.c', 'helper_client.c', 'probe_lock.c', 'shortage.c', 'verdict.c')
