kernel_files = {'kn_probe_cl': 'probe/probe.cl', 'kn_reduce_cl': 'reduce/reduce.cl'}
foreach program : ['arithmetic', 'convert', 'quantized']
  kernel_files += {'kn_' + program + '_cl': 'elementwise' / program + '.cl'}
endforeach
foreach op : ['matmul', 'histogram', 'softmax', 'stats', 'svm']
  kernel_files += {'kn_' + op + '_cpu': op / 'cpu.cl', 'kn_' + op + '_gpu': op / 'gpu.cl'}
endforeach
foreach program : ['direct_cpu', 'direct_gpu', 'patches_cpu', 'patches_gpu', 'winograd_cpu', 'winograd_gpu']
  kernel_files += {'kn_conv_' + program: 'conv' / program + '.cl'}
endforeach

embedded_sources = []
foreach symbol, file : kernel_files
  embedded_sources += custom_target(symbol,
    input: file,
    output: symbol + '.c',
    depfile: symbol + '.d',
    command: [embed_command, '--symbol', symbol, '--name', file],
  )
endforeach
