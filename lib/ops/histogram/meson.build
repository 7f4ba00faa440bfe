ops_sources += files('descriptor.c', 'histogram.c', 'keyed_input.c', 'launch.c', 'reference.c')
kernel_files += {'kn_histogram_cpu': 'histogram/cpu.cl', 'kn_histogram_gpu': 'histogram/gpu.cl'}
