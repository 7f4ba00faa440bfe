public_headers = ['buffer.h', 'bundle.h', 'cache.h', 'context.h', 'device.h', 'fence.h', 'image.h', 'interop.h',
                  'kernel.h', 'kiln.h', 'ops.h', 'pitched.h', 'source.h', 'status.h', 'svm.h', 'tensor.h', 'tiles.h']
install_headers(public_headers, 'kiln.hpp', subdir: 'kiln')
