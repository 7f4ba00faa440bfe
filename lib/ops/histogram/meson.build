ops_sources += files(
  'check.c', 'descriptor.c', 'histogram.c', 'job.c', 'keyed_input.c', 'launch_cpu.c', 'launch_gpu.c', 'reference.c',
)
kernel_files += {'kn_histogram_cpu': 'histogram/cpu.cl', 'kn_histogram_gpu': 'histogram/gpu.cl'}
host_builds += {
  'kn_histogram_cpu': ['-DKEY_BYTES=4 -DFLOAT_KEYS', '-DKEY_BYTES=4', '-DKEY_BYTES=8 -DFLOAT_KEYS', '-DKEY_BYTES=8'],
}
