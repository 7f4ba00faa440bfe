# Options, messages, input and JSON, for every command.
program_sources += files('console.c', 'device_set.c', 'input.c', 'json.c', 'options.c', 'warnings.c')
