suites = {
  'host': ['child', 'files'] + (is_windows ? ['windows'] : []),
}
