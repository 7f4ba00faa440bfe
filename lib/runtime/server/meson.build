# Only kiln-helper has these.
server_sources = files('calls.c', 'commands.c', 'queues.c', 'server.c')
