bench_kernels = custom_target('bench_cl',
  input: 'bench.cl',
  output: 'bench_cl.c',
  depfile: 'bench_cl.d',
  command: [embed_command, '--symbol', 'cli_bench_cl'],
)

program_dependencies = [kiln_internal_dep, dependency('libcjson', include_type: 'system'), dependency('zlib')]

commands = static_library('kiln-commands',
  'arrays.c', 'auto_search.c', 'bench.c', 'bundle.c', 'cache.c', 'columns.c', 'compile.c', 'confusion.c', 'console.c',
  'conv_options.c', 'device_set.c', 'devices.c', 'find.c', 'findings.c', 'gpu_check.c', 'gpu_compilers.c', 'grid.c',
  'gzip.c',
  'heat_map.c', 'input.c', 'log.c', 'models.c', 'options.c', 'predictions.c', 'record_json.c', 'record_text.c', 'run.c',
  'run_conv.c', 'run_histogram.c', 'samples.c', 'sheet_options.c', 'spirv.c', 'stats.c', 'subset.c', 'svm_auto.c',
  'svm_export.c', 'svm_grid.c', 'svm_lines.c', 'svm_predict.c', 'svm_run.c', 'svm_scale.c', 'svm_train.c', 'table.c',
  'table_gaps.c', 'table_match.c', 'table_roles.c', 'table_text.c', 'table_totals.c', 'toolchain.c', 'training.c', 'training_options.c',
  'tune.c', 'workloads.c', 'xml.c',
  'json.c', 'private_names.c', 'selftest.c', 'selftest_report.c', 'workloads_svm.c',
  bench_kernels, os_tool_sources,
  c_args: '-DCLI_SYSTEM="@0@ @1@"'.format(host_machine.system(), host_machine.cpu_family()),
  dependencies: program_dependencies,
)

kiln_program = executable('kiln', 'main.c',
  link_with: commands,
  dependencies: [program_dependencies, os_entry_dep],
  install: true,
)

# Programs and not links, since Windows has none, and so that a user may give them LIBSVM's own names.
svm_programs = []
foreach name : ['train', 'predict', 'scale']
  svm_programs += executable('kiln-svm-' + name, 'svm_main.c',
    c_args: '-DCLI_COMMAND=cli_svm_' + name,
    link_with: commands,
    dependencies: [program_dependencies, os_entry_dep],
    install: true,
  )
endforeach
