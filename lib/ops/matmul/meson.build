ops_sources += files(
  'check.c', 'clblast.c', 'descriptor.c', 'find.c', 'gemm.c', 'gemm_trial.c', 'gpu.c', 'matmul.c', 'reference.c',
  'tile_configs.c',
)
kernel_files += {
  'kn_matmul_cpu': 'matmul/cpu.cl',
  'kn_matmul_gpu': 'matmul/gpu.cl',
  'kn_matmul_thin_gpu': 'matmul/thin_gpu.cl',
}
host_builds += {'kn_matmul_cpu': ['@TILE@']}
