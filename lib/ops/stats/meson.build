ops_sources += files('descriptor.c', 'many.c', 'reference.c', 'stats.c')
kernel_files += {'kn_stats_cpu': 'stats/cpu.cl', 'kn_stats_gpu': 'stats/gpu.cl'}
