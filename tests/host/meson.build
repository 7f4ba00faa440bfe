suites = {}
if not has_host
  subdir_done()
endif

suites = {
  'host-long': ['test_numbers.py', 'test_overloads.py'],
  'host': ['test_images.py', 'test_printf.py', 'test_groups.py', 'test_options.py', 'denormals'],
  'host-kernels': ['language'],
}
foreach name, builds : {'denormals': [], 'language': ['--host-options', '-w', '--host-options', '-DANSWER=7 -DOTHER=1']}
  more_sources += {
    'host/' + name: custom_target(name + '_cl',
      input: name + '.cl',
      output: [name + '_cl.c', name + '_cl_host.o'],
      depfile: name + '_cl.d',
      command: [embed_command, host_arguments, builds],
    ),
  }
endforeach
