suites = {
  'stress': ['test_processes.py', 'test_starts.py'],
}
