public_headers = [
  'buffer.h', 'bundle.h', 'cache.h', 'context.h', 'conv.h', 'device.h', 'elementwise.h', 'fence.h',
  'finder.h', 'histogram.h', 'image.h', 'interop.h', 'kernel.h', 'kiln.h', 'matmul.h', 'ops.h', 'pitched.h', 'record.h',
  'recorder.h', 'reduce.h', 'selftest.h', 'softmax.h', 'source.h', 'stats.h', 'status.h', 'svm.h',
  'svm_columns.h', 'svm_data.h', 'svm_model.h', 'svm_scaling.h', 'tensor.h', 'tiles.h', 'tunable.h', 'verify.h',
]
install_headers(public_headers, 'kiln.hpp', subdir: 'kiln')
