# What compile does without a device.
program_sources += files('gpu_check.c', 'gpu_compilers.c', 'spirv.c', 'toolchain.c')
