suites = {
  'general': ['tile_configs', 'programs', 'selftest'],
  'quick': ['test_twins.py'],
}
suites += {'host-kernels': ['host_builds']}
