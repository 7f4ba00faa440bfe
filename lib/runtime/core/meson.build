runtime_sources += files(
  'buffer.c', 'command.c', 'context.c', 'ended_views.c', 'failure.c', 'fence.c', 'handle.c', 'pitched.c', 'profile.c',
  'queue.c', 'scratch.c', 'staged_reads.c', 'staging.c', 'transfer.c',
)
