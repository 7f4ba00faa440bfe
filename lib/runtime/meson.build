cc.has_header('CL/cl_icd.h', args: '-DCL_TARGET_OPENCL_VERSION=120', required: true)

# The first two folders handle the text of OpenCL C. They need no device, and kiln-embed has them too.
source_text_sources = []
runtime_sources = []
foreach folder : ['preprocessor', 'source', 'common', 'driver', 'host', 'isolation', 'proxy',
                  'core', 'image', 'program', 'verify', 'launch', 'tune', 'open', 'server']
  subdir(folder)
endforeach
