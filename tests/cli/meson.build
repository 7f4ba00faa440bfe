suites = {
  'libsvm': ['test_svm_agreement.py', 'test_svm_devices.py'],
  'segment': ['test_segment.py'],
  'remote': ['test_svm_remote.py'],
  'onnx': ['test_onnx.py'],
  'general': [
    'test_demo.py', 'test_drivers.py', 'test_compile.py', 'test_histogram.py', 'test_svm_train.py', 'test_svm_cases.py',
    'test_svm_auto.py', 'test_svm_sheets.py', 'test_conv.py', 'test_svm_memory.py', 'test_svm_predict.py',
    'test_svm_input.py', 'test_svm_grid.py', 'test_svm_scale.py', 'test_svm_spread.py', 'test_svm_unscaled.py',
    'test_find.py', 'test_tune.py', 'test_log.py', 'test_stats.py', 'test_run.py', 'test_program.py',
    'test_examples.py', 'test_selftest.py', 'test_device_report.py', 'test_released.py', 'test_includes.py',
    'test_cards.py', 'test_racing_starts.py', 'test_shortages.py', 'test_svm_held_out.py', 'test_svm_cells.py',
  ],
  'quick': ['test_embed.py', 'test_fragments.py', 'test_kernel_text.py', 'test_manual.py', 'npy', 'sheet'],
  'host': ['test_host_device.py'],
  'bundle': ['test_builtin_bundle.py'],
  'offline': ['test_offline.py'],
}
more_dependencies += {'cli/npy': commands_dep, 'cli/sheet': commands_dep}

foreach name : ['auto', 'sheets', 'predict', 'input', 'grid', 'scale', 'held_out', 'cells']
  on_host += 'cli/test_svm_@0@.py'.format(name)
endforeach
on_host += ['cli/test_log.py', 'cli/test_stats.py']
on_both += ['cli/test_svm_train.py', 'cli/test_svm_cases.py', 'cli/test_demo.py']
foreach name : ['drivers', 'compile', 'racing_starts', 'shortages', 'host_preferred']
  both_ways += 'cli/test_@0@.py'.format(name)
endforeach
foreach name : ['selftest', 'examples', 'run']
  on_host_too += {'cli/test_@0@.py'.format(name): 'host'}
endforeach
foreach name : ['svm_unscaled', 'histogram', 'conv', 'tune']
  on_host_too += {'cli/test_@0@.py'.format(name): 'host-long'}
endforeach
if has_host
  suites += {'general': suites['general'] + ['test_failover.py', 'test_host_preferred.py', 'test_speed.py']}
endif
if has_host
  suites += {'compiler': ['test_embed_host.py']}
  on_host += 'cli/test_embed_host.py'
endif
