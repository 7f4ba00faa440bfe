suites = {
  'host': ['forms', 'programs', 'selftest'],
}
