suites = {
  'host': ['tile_configs', 'programs', 'selftest'],
}
