ops_sources += files(
  'check.c', 'clblast.c', 'cpu.c', 'cpu_direct.c', 'cpu_im2col.c', 'cpu_implicit.c', 'cpu_winograd.c', 'descriptor.c',
  'filters.c', 'find.c', 'gpu.c', 'gpu_im2col.c', 'gpu_winograd.c', 'plan.c', 'reference.c', 'sample.c', 'shape.c',
)
kernel_files += {
  'kn_conv_direct_cpu': 'conv/direct_cpu.cl',
  'kn_conv_direct_gpu': 'conv/direct_gpu.cl',
  'kn_conv_patches_cpu': 'conv/patches_cpu.cl',
  'kn_conv_patches_gpu': 'conv/patches_gpu.cl',
  'kn_conv_winograd_cpu': 'conv/winograd_cpu.cl',
  'kn_conv_winograd_gpu': 'conv/winograd_gpu.cl',
}
host_builds += {'kn_conv_direct_cpu': [''], 'kn_conv_patches_cpu': [''], 'kn_conv_winograd_cpu': ['']}
