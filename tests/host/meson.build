suites = not has_host ? {} : {
  'host-long': ['test_numbers.py', 'test_overloads.py'],
  'host': ['test_images.py', 'test_printf.py', 'test_groups.py', 'test_options.py'],
}
