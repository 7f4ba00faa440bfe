# What kiln-embed and the program share about compilers that run outside any driver.
compiler_sources = files('ir.c', 'run.c')
