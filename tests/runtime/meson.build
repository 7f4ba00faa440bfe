suites = {
  'cache': ['cache'],
  'general': [
    'sliced_launch', 'faults', 'failures', 'handles', 'background', 'buffer', 'bundle', 'device', 'fence', 'choices',
    'finder', 'tunable', 'image', 'interop', 'launch', 'pitched', 'program', 'signature', 'threads', 'tiles',
    'device_find', 'auto_group', 'storing', 'image_copy', 'view', 'debug', 'kernel_info',
  ],
  'quick': ['build_key', 'includes', 'compiler_input'],
  'host': ['host_choice', 'fork'],
  'stress': ['large_picture'],
}
on_host_too += {'runtime/device_find': 'host'}
