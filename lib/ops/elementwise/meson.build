ops_sources += files('elementwise.c', 'pointwise.c')
