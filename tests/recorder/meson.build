suites = {
  'general': ['recorder'],
  'quick': ['record'],
}
