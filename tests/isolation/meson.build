suites = {'general': ['loss']}
more_sources += {'isolation/loss': [files('bad_kernels.c'), kiln_embed.process('bad_kernels.cl')]}

# The others look into /proc.
if host_machine.system() == 'linux'
  bad_kernels = kiln_embed.process('bad_kernels.cl')
  if has_host
    bad_kernels = custom_target('bad_kernels_cl',
      input: 'bad_kernels.cl',
      output: ['bad_kernels_cl.c', 'bad_kernels_cl_host.o'],
      depfile: 'bad_kernels_cl.d',
      command: [embed_command, '--symbol', 'bad_kernels_cl', host_arguments, '--host-options', ''],
    )
  endif
  rig = static_library('isolation-rig', 'bad_kernels.c', 'rig.c', 'workloads.c', dependencies: support_dep)
  names = ['kills', 'hangs', 'deaths', 'crashes', 'scribbles', 'process', 'mode', 'abandon']
  suites = {'general': names + suites['general']}
  foreach name : names
    more_sources += {'isolation/' + name: bad_kernels}
    more_dependencies += {'isolation/' + name: declare_dependency(link_with: rig)}
  endforeach
  on_host_too += {'isolation/abandon': 'host'}
endif
