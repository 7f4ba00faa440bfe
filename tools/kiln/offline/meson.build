# What compile does without a device.
program_sources += files('figures.c', 'gpu_check.c', 'gpu_compilers.c', 'gpu_drivers.c', 'gpu_targets.c', 'images.c',
  'spirv.c', 'toolchain.c')
