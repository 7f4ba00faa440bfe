# The one list of ops. Each is a folder here, which lists its own files and kernels, and defines the descriptor
# kn_NAME_op. The self-test and warming up follow this order, so the ops that are quick to compile come first.
op_names = ['elementwise', 'reduce', 'softmax', 'histogram', 'stats', 'matmul', 'conv']

ops_sources = []
foreach folder : ['common'] + op_names
  subdir(folder)
endforeach
