cmocka = dependency('cmocka')

support = static_library('test-support',
  'reference/reference.c', 'support/check.c', 'support/samples.c', 'support/variants.c', 'support/views.c',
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
  'host': ['ops/walk'],
}

# Processes that share a cold PoCL cache can crash it, so each test has its own.
cache_root = meson.current_build_dir() / 'caches'

foreach suite, names : suites
  foreach name : names
    test(name, executable(name.underscorify() + '_test', name + '_test.c', dependencies: support_dep),
      suite: suite,
      env: {'KILN_CACHE_DIR': cache_root / 'kiln', 'POCL_CACHE_DIR': cache_root / 'pocl-' + name.underscorify()},
      timeout: 900,
    )
  endforeach
endforeach
