ops_sources += files('check.c', 'descriptor.c', 'reference.c', 'softmax.c')
kernel_files += {'kn_softmax_cpu': 'softmax/cpu.cl', 'kn_softmax_gpu': 'softmax/gpu.cl'}

softmax_builds = []
foreach type : ['F16', 'F32', 'F64']
  softmax_builds += ['-DGRADIENT=0 -DTYPE_' + type, '-DGRADIENT=1 -DTYPE_' + type]
endforeach
host_builds += {'kn_softmax_cpu': softmax_builds}
