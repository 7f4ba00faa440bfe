suites = {
  'cache': ['cache'],
  'general': [
    'faults', 'large_transfers', 'proxy',
    'sliced_launch', 'failures', 'handles', 'background', 'buffer', 'bundle', 'device', 'fence', 'choices',
    'finder', 'tunable', 'image', 'interop', 'launch', 'pitched', 'program', 'signature', 'threads', 'tiles',
    'device_find', 'auto_group', 'storing', 'image_copy', 'view', 'debug', 'kernel_info', 'signals',
  ],
  'quick': ['host', 'build_key', 'includes', 'compiler_input'],
  'host': ['host_choice', 'fork'],
  'stress': ['large_picture'],
}
more_sources += {
  'runtime/faults': files('faults_runs.c'),
  'runtime/host': files('host_rig.c', 'host_threads.c'),
  'runtime/large_transfers': files('random_transfers.c'),
}
more_dependencies += {
  'runtime/host': declare_dependency(
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=kn_thread_start_with_stack,--wrap=kn_condition_wait',
  ),
}
# Two of those that are left out choose their own way, and the third is slow and about the handles alone.
foreach name : suites['cache'] + suites['general'] + ['verify']
  both_ways += name in ['interop', 'signals', 'handles'] ? [] : 'runtime/' + name
endforeach
foreach name : ['choices', 'view', 'buffer', 'finder', 'image', 'pitched', 'tiles', 'device_find', 'image_copy']
  on_host_too += {'runtime/' + name: 'host'}
endforeach

if has_host
  suites += {'general': suites['general'] + ['verify']}
  verify_sources = [files('verify_ops.c', 'verify_sound.c')]
  foreach name : ['verify_sound', 'verify_wrong']
    verify_sources += custom_target(name + '_cl',
      input: name + '.cl',
      output: [name + '_cl.c', name + '_cl_host.o'],
      depfile: name + '_cl.d',
      command: [embed_command, '--symbol', name + '_cl', host_arguments, '--host-options', '',
        name == 'verify_sound' ? ['--host-options', '-cl-fast-relaxed-math -cl-denorms-are-zero'] : []],
    )
  endforeach
  more_sources += {'runtime/verify': verify_sources}
endif
