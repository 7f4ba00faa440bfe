public_headers = ['buffer.h', 'cache.h', 'context.h', 'device.h', 'fence.h', 'kernel.h', 'kiln.h', 'ops.h', 'status.h', 'svm.h',
                  'tensor.h']
install_headers(public_headers, subdir: 'kiln')
