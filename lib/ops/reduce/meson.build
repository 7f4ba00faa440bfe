ops_sources += files('check.c', 'descriptor.c', 'launch.c', 'reduce.c', 'reference.c')
kernel_files += {'kn_reduce_cl': 'reduce/reduce.cl'}

reduce_builds = ['-DSUM -DTYPE_F16', '-DSUM -DTYPE_F32', '-DSUM -DTYPE_F64']
foreach bits : ['8', '16', '32', '64']
  reduce_builds += ['-DTYPE_I' + bits, '-DINDEXED -DTYPE_I' + bits, '-DSUM -DTYPE_U' + bits]
endforeach
host_builds += {'kn_reduce_cl': reduce_builds}
