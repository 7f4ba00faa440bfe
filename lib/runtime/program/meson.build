runtime_sources += files(
  'arguments.c', 'build.c', 'build_key.c', 'bundle_file.c', 'cache.c', 'cache_entry.c', 'cache_upkeep.c',
  'compiler_input.c', 'executable.c', 'launch.c', 'precompile.c', 'probe.c', 'program.c', 'remote_build.c',
  'signature.c', 'sliced_launch.c', 'spirv.c', 'value_sizes.c',
)
