runtime_sources += files('helper.c', 'isolation.c', 'probe_lock.c', 'shortage.c', 'verdict.c')
