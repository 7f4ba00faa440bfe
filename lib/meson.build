cc.has_header('CL/cl_icd.h', args: '-DCL_TARGET_OPENCL_VERSION=120', required: true)

device_sources = files(
  'runtime/buffer.c',
  'runtime/cache.c',
  'runtime/context.c',
  'runtime/device.c',
  'runtime/device_choice.c',
  'runtime/device_list.c',
  'runtime/executable.c',
  'runtime/image.c',
  'runtime/image_format.c',
  'runtime/image_sampler.c',
  'runtime/image_transfer.c',
  'runtime/interop.c',
  'runtime/launch.c',
  'runtime/opencl.c',
  'runtime/pitched.c',
  'runtime/program.c',
  'runtime/queue.c',
  'runtime/scratch.c',
  'runtime/tiles.c',
  'runtime/transfer.c',
  'ops/elementwise.c',
  'ops/family.c',
  'ops/gemm.c',
  'ops/histogram.c',
  'ops/softmax.c',
  'ops/tensor.c',
  'ops/walk.c',
  'svm/classes.c',
  'svm/device.c',
  'svm/frame.c',
  'svm/line_cache.c',
  'svm/lines.c',
  'svm/model.c',
  'svm/points.c',
  'svm/predict.c',
  'svm/solver.c',
  'svm/train.c',
  'svm/wave.c',
  'builtin/programs.c',
)

libkiln = both_libraries('kiln', os_sources, base_sources, format_sources, device_sources, embedded_sources,
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

kiln_dep = declare_dependency(link_with: libkiln.get_shared_lib(), include_directories: public_includes)

# For the program and the tests, which also use the library's own functions.
kiln_internal_dep = declare_dependency(
  link_with: libkiln.get_static_lib(),
  include_directories: private_includes,
  dependencies: os_dependencies,
)
