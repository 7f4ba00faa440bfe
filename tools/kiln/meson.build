bench_kernels = custom_target('bench_cl',
  input: 'workloads/bench.cl',
  output: 'bench_cl.c',
  depfile: 'bench_cl.d',
  command: [embed_command, '--symbol', 'cli_bench_cl'],
)

program_dependencies = [kiln_internal_dep, dependency('libcjson', include_type: 'system'), dependency('zlib'),
                        dependency('libutf8proc', include_type: 'system')]

# A folder includes only those listed above it.
commands = static_library('kiln-commands',
  # Options, messages, input and JSON, for every command.
  'support/console.c', 'support/device_set.c', 'support/gzip.c', 'support/input.c', 'support/json.c',
  'support/options.c',
  # What find, tune, log and selftest print.
  'reports/findings.c', 'reports/private_names.c', 'reports/record_json.c', 'reports/record_text.c',
  'reports/selftest_report.c',
  # .npy files on the device, and the ops of run that have options of their own.
  'arrays/arrays.c', 'arrays/conv_options.c', 'arrays/run_conv.c', 'arrays/run_histogram.c',
  # What bench times.
  'workloads/workloads.c', 'workloads/workloads_svm.c',
  # What compile does without a device.
  'offline/gpu_check.c', 'offline/gpu_compilers.c', 'offline/spirv.c', 'offline/toolchain.c',
  # Reading the SVM's data: LIBSVM's text, sheets and .npy files.
  'samples/columns.c', 'samples/names.c', 'samples/samples.c', 'samples/sheet_options.c', 'samples/table.c',
  'samples/table_claims.c', 'samples/table_dates.c', 'samples/table_encode.c', 'samples/table_faults.c',
  'samples/table_gaps.c', 'samples/table_match.c', 'samples/table_places.c', 'samples/table_roles.c',
  'samples/table_text.c', 'samples/table_totals.c', 'samples/table_values.c',
  # What the svm commands share beyond their data: options, searches, models and results.
  'learning/auc.c', 'learning/auto_score.c', 'learning/auto_search.c', 'learning/auto_split.c', 'learning/auto_task.c',
  'learning/confusion.c', 'learning/grid.c', 'learning/groups.c', 'learning/heat_map.c', 'learning/interval.c',
  'learning/models.c', 'learning/predictions.c', 'learning/results.c', 'learning/subset.c', 'learning/svm_lines.c',
  'learning/svm_run.c', 'learning/training.c',
  'learning/training_options.c', 'learning/xml.c',
  # One file for each subcommand.
  'commands/bench.c', 'commands/bundle.c', 'commands/cache.c', 'commands/compile.c', 'commands/devices.c',
  'commands/find.c', 'commands/log.c', 'commands/run.c', 'commands/selftest.c', 'commands/stats.c',
  'commands/svm_auto.c', 'commands/svm_export.c', 'commands/svm_grid.c', 'commands/svm_predict.c',
  'commands/svm_scale.c', 'commands/svm_train.c', 'commands/tune.c',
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
