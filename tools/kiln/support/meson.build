# Options, messages, input, devices and JSON, for every command.
program_sources += files('console.c', 'device_set.c', 'failover.c', 'input.c', 'json.c', 'options.c', 'warnings.c')
