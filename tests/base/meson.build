suites = {
  'host': ['number'],
}
