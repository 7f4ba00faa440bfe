suites = {
  'kernels': ['reduce', 'elementwise', 'convert', 'histogram', 'softmax', 'stats', 'conv', 'gemm'],
  'clblast': ['clblast'],
  'host': ['histogram_rules', 'conv_api', 'softmax_api', 'sub_groups', 'tensor', 'iterator'],
  'stress': ['softmax_large', 'large_tensor', 'histogram_huge'],
}
