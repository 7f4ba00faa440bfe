ops_sources += files('many.c', 'stats.c')
