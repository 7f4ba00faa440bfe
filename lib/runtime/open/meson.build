runtime_sources += files(
  'advice.c', 'bundles.c', 'device_choice.c', 'device_fallbacks.c', 'device_list.c', 'discovery.c', 'hints.c', 'host_device.c',
  'interop.c', 'lifecycle.c', 'measure.c', 'opening.c', 'precompile.c', 'probe.c', 'prober.c',
)
