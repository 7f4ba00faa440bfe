cmocka = dependency('cmocka')

support = static_library('test-support',
  'reference/reference.c', 'support/check.c', 'support/pictures.c', 'support/programs.c',
  'support/samples.c', 'support/variants.c', 'support/views.c',
  dependencies: [kiln_internal_dep, cmocka],
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: include_directories('.'),
  dependencies: [kiln_internal_dep, cmocka],
)

# The suite "kernels" is what Oclgrind and the other variants run too.
suites = {
  'kernels': ['svm/train', 'svm/predict', 'svm/solver', 'ops/histogram', 'ops/softmax', 'ops/gemm', 'ops/elementwise'],
  'host': ['builtin/programs', 'runtime/program', 'runtime/cache', 'runtime/launch', 'runtime/buffer', 'runtime/device', 'base/number',
           'formats/cl_source', 'formats/libsvm', 'formats/npy', 'ops/walk',
           'runtime/image', 'runtime/interop', 'runtime/pitched', 'runtime/tiles'],
  'large': ['runtime/large_picture'],
}

# Processes that share a cold PoCL cache can crash it, so each test has its own.
cache_root = get_option('cache_dir') == '' ? meson.current_build_dir() / 'caches' : get_option('cache_dir')

# For the test of a decimal comma, which is skipped without it.
localedef = find_program('localedef', required: false)
if localedef.found()
  run_command(localedef, '-i', 'de_DE', '-f', 'UTF-8', meson.current_build_dir() / 'de_DE.UTF-8', check: false)
endif

foreach suite, names : suites
  foreach name : names
    test(name, executable(name.underscorify() + '_test', name + '_test.c', dependencies: support_dep),
      suite: suite,
      depends: helper,
      env: {
        'KILN_CACHE_DIR': cache_root / 'kiln',
        'POCL_CACHE_DIR': cache_root / 'pocl-' + name.underscorify(),
        'KILN_STATE_DIR': cache_root / 'state-' + name.underscorify(),
        'LOCPATH': meson.current_build_dir(),
      },
      timeout: 900,
    )
  endforeach
endforeach

python = find_program(get_option('python'))
test('cli', python,
  args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir() / 'cli'],
  depends: [kiln_program, demo, helper],
  suite: 'host',
  priority: 1,
  env: {
    'KILN_PROGRAM': kiln_program.full_path(),
    'KILN_DEMO': demo.full_path(),
    'KILN_CACHE_DIR': cache_root / 'kiln',
    'KILN_STATE_DIR': cache_root / 'state-cli',
    'POCL_CACHE_DIR': cache_root / 'pocl-cli',
    'PYTHONDONTWRITEBYTECODE': '1',
  },
  timeout: 900,
)

# Each public header must compile alone, as C and as C++.
add_languages('cpp', native: false)
header_sources = []
foreach header : public_headers
  foreach language : ['c', 'cpp']
    header_sources += configure_file(
      input: 'header.in',
      output: '@0@.@1@'.format(header.underscorify(), language),
      configuration: {'header': header},
    )
  endforeach
endforeach
# As interop.h asks of its users.
opencl_target = '-DCL_TARGET_OPENCL_VERSION=120'
static_library('headers', header_sources, include_directories: public_includes, c_args: opencl_target,
  cpp_args: opencl_target,
)
