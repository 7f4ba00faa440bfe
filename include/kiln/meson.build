public_headers = ['buffer.h', 'bundle.h', 'cache.h', 'context.h', 'conv.h', 'device.h', 'elementwise.h', 'fence.h', 'histogram.h', 'image.h', 'interop.h',
                  'kernel.h', 'kiln.h', 'matmul.h', 'ops.h', 'reduce.h', 'softmax.h', 'pitched.h', 'source.h', 'stats.h', 'status.h', 'svm.h', 'tensor.h', 'tiles.h']
public_headers += ['clblast.h', 'finder.h', 'tunable.h']
install_headers(public_headers, 'kiln.hpp', subdir: 'kiln')
