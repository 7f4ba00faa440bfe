# What bench times.
program_sources += files('profile.c', 'svm_samples.c', 'workloads.c', 'workloads_svm.c', 'write_async.c')

bench_arguments = host_arguments
foreach level, defines : has_host ? host_levels : {}
  bench_arguments += ['--host-level', level, '--host-options', '-w ' + defines[0]]
endforeach
program_sources += custom_target('bench_cl',
  input: 'bench.cl',
  output: has_host ? ['bench_cl.c', 'bench_cl_host.o'] : 'bench_cl.c',
  depfile: 'bench_cl.d',
  command: [embed_command, '--symbol', 'cli_bench_cl', bench_arguments],
)
