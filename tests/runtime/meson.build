suites = {
  'cache': ['cache'],
  'host': [
    'sliced_launch', 'faults', 'failures', 'handles', 'background', 'buffer', 'bundle', 'device', 'fence', 'choices',
    'finder', 'tunable', 'image', 'interop', 'launch', 'pitched', 'program', 'build_key', 'signature', 'threads',
    'tiles', 'includes', 'compiler_input', 'device_find',
  ],
  'stress': ['large_picture'],
}
