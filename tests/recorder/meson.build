suites = {
  'general': ['recorder'],
  'quick': ['record'],
}
on_host_too += {'recorder/recorder': 'host'}
