suites = {
  'cache': ['cache'],
  'general': [
    'sliced_launch', 'faults', 'failures', 'handles', 'background', 'buffer', 'bundle', 'device', 'fence', 'choices',
    'finder', 'tunable', 'image', 'interop', 'launch', 'pitched', 'program', 'signature', 'threads', 'tiles',
    'device_find', 'auto_group', 'storing', 'image_copy', 'view', 'debug', 'kernel_info',
  ],
  'quick': ['host', 'build_key', 'includes', 'compiler_input'],
  'host': ['host_choice', 'fork'],
  'stress': ['large_picture'],
}
more_sources += {'runtime/host': files('host_rig.c', 'host_threads.c')}
more_dependencies += {
  'runtime/host': declare_dependency(
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=kn_thread_start_with_stack,--wrap=kn_condition_wait',
  ),
}
foreach name : ['choices', 'view', 'buffer', 'finder', 'image', 'pitched', 'tiles', 'device_find', 'image_copy']
  on_host_too += {'runtime/' + name: 'host'}
endforeach
