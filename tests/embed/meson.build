suites = {}
if has_host
  suites = {'host-kernels': ['language']}
  more_sources += {
    'embed/language': custom_target('language_cl',
      input: 'language.cl',
      output: ['language_cl.c', 'language_cl_host.o'],
      depfile: 'language_cl.d',
      command: [embed_command, host_arguments, '--host-options', '-w', '--host-options', '-DANSWER=7 -DOTHER=1'],
    ),
  }
endif
