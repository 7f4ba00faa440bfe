# What bench times.
program_sources += files('workloads.c', 'workloads_svm.c')
program_sources += custom_target('bench_cl',
  input: 'bench.cl',
  output: 'bench_cl.c',
  depfile: 'bench_cl.d',
  command: [embed_command, '--symbol', 'cli_bench_cl'],
)
