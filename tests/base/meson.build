suites = {
  'quick': ['number'],
}
