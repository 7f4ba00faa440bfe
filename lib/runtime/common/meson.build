runtime_sources += files('box.c', 'query.c', 'worker.c')
