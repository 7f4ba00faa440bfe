ops_sources += files('plan.c', 'reduce.c')
