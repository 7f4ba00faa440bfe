ops_sources += files(
  'clblast.c', 'cpu.c', 'cpu_direct.c', 'cpu_implicit.c', 'cpu_winograd.c', 'filters.c', 'find.c', 'gpu.c',
  'gpu_winograd.c', 'im2col.c', 'plan.c', 'sample.c', 'shape.c',
)
