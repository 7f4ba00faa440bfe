runtime_sources += files('comparison.c', 'copies.c', 'judge.c', 'traits.c', 'verifier.c')
