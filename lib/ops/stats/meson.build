ops_sources += files('check.c', 'descriptor.c', 'many.c', 'reference.c', 'stats.c')
kernel_files += {'kn_stats_cpu': 'stats/cpu.cl', 'kn_stats_gpu': 'stats/gpu.cl'}
host_builds += {'kn_stats_cpu': host_builds['kn_histogram_cpu']}
