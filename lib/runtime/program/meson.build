runtime_sources += files(
  'build.c', 'bundle_file.c', 'cache.c', 'cache_entry.c', 'cache_upkeep.c', 'compiler_input.c',
  'describe.c', 'executable.c', 'host_build.c', 'outline.c', 'program.c', 'remote_build.c', 'signature.c', 'spirv.c', 'store.c',
  'value_sizes.c',
)
