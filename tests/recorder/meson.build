suites = {
  'host': ['recorder', 'record'],
}
