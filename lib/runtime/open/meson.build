runtime_sources += files(
  'bundles.c', 'device_choice.c', 'device_fallbacks.c', 'device_list.c', 'discovery.c', 'interop.c',
  'lifecycle.c', 'opening.c', 'precompile.c', 'probe.c', 'prober.c',
)
