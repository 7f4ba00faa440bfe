suites = {
  'kernels': ['reduce', 'elementwise', 'convert', 'histogram', 'softmax', 'stats', 'conv', 'gemm'],
  'clblast': ['clblast'],
  'general': ['histogram_rules', 'conv_api', 'softmax_api', 'sub_groups', 'tensor'],
  'quick': ['iterator'],
  'host': ['wrapped'],
  'stress': ['softmax_large', 'large_tensor', 'histogram_huge'],
}
foreach name : ['histogram', 'histogram_rules', 'histogram_huge']
  more_sources += {'ops/' + name: files('histogram_case.c')}
endforeach
both_ways += 'ops/clblast'
foreach name : suites['kernels']
  on_host_too += {'ops/' + name: 'host-kernels'}
endforeach
foreach name : ['histogram_rules', 'conv_api', 'softmax_api', 'tensor']
  on_host_too += {'ops/' + name: 'host'}
endforeach
