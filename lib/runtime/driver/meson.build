runtime_sources += files('build_variables.c', 'card.c', 'device.c', 'drivers.c', 'opencl.c', 'quirks.c')
