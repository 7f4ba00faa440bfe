suites = {
  'general': ['tile_configs', 'programs', 'selftest'],
}
