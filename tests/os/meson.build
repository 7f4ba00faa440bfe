suites = {
  'quick': ['child', 'files'] + (is_windows ? ['windows'] : []),
}
