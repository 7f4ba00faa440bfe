ops_sources = []
foreach folder : ['common', 'elementwise', 'reduce', 'softmax', 'histogram', 'stats', 'matmul', 'conv']
  subdir(folder)
endforeach
