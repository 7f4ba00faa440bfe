bench_kernels = custom_target('bench_cl',
  input: 'bench.cl',
  output: 'bench_cl.c',
  depfile: 'bench_cl.d',
  command: [embed_command, '--symbol', 'cli_bench_cl'],
)

kiln_program = executable('kiln',
  'arrays.c', 'bench.c', 'bundle.c', 'cache.c', 'compile.c', 'console.c', 'devices.c', 'gpu_check.c',
  'gpu_compilers.c', 'main.c', 'options.c', 'run.c', 'run_histogram.c', 'samples.c', 'spirv.c', 'svm_predict.c', 'svm_train.c',
  'toolchain.c', 'workloads.c', bench_kernels, os_tool_sources,
  dependencies: [kiln_internal_dep, os_entry_dep, dependency('libcjson', include_type: 'system')],
  install: true,
)
