suites = not has_host ? {} : {
  'host-long': ['test_numbers.py', 'test_overloads.py'],
  'host': ['test_images.py', 'test_printf.py', 'test_groups.py', 'test_options.py', 'denormals'],
}
if has_host
  more_sources += {
    'host/denormals': custom_target('denormals_cl',
      input: 'denormals.cl',
      output: ['denormals_cl.c', 'denormals_cl_host.o'],
      depfile: 'denormals_cl.d',
      command: [embed_command, host_arguments],
    ),
  }
endif
