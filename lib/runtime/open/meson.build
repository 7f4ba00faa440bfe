runtime_sources += files(
  'device_choice.c', 'device_list.c', 'device_spares.c', 'discovery.c', 'interop.c', 'opening.c', 'probe.c',
  'vetting.c',
)
