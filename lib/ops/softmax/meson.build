ops_sources += files('descriptor.c', 'reference.c', 'softmax.c')
kernel_files += {'kn_softmax_cpu': 'softmax/cpu.cl', 'kn_softmax_gpu': 'softmax/gpu.cl'}
