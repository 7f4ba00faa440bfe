builtin_sources = files('twins.c')
if not has_ops
  subdir_done()
endif

descriptors = []
foreach name : op_names
  descriptors += 'kn_@0@_op'.format(name)
endforeach
op_list = configure_file(
  input: 'op_list.c.in',
  output: 'op_list.c',
  configuration: {'names': ', '.join(descriptors), 'addresses': '&' + ', &'.join(descriptors)},
)

builtin_sources += files('programs.c', 'selftest.c', 'tune.c', 'warm_up.c') + [op_list]
