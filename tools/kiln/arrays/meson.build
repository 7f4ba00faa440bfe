# .npy files, and the ops of run that have options of their own.
npy_sources = files('npy.c')
program_sources += npy_sources + files('arrays.c', 'conv_options.c', 'run_histogram.c')
