add_languages('cpp', native: false)
cxx = meson.get_compiler('cpp')

cpp_test = executable('cpp_test', 'kiln_hpp_test.cpp', 'types.cpp', kiln_embed.process('arguments.cl'),
  cpp_args: cxx.get_supported_arguments('-Wconversion', '-Wshadow'),
  dependencies: [kiln_dep, cmocka],
  override_options: ['cpp_std=c++17', 'optimization=0'],
)
test('cpp/kiln_hpp', cpp_test,
  suite: 'general',
  depends: helper,
  env: {
    'KILN_CACHE_DIR': cache_root / 'kiln',
    'KILN_HOST': 'off',
    'KILN_STATE_DIR': cache_root / 'state-cpp',
    'POCL_CACHE_DIR': cache_root / 'pocl-cpp',
  },
  timeout: 900,
)

test('cpp/test_rejections.py', find_program(get_option('python')),
  args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir() / 'test_rejections.py'],
  suite: 'compiler',
  env: {'KILN_CXX': '\t'.join(cxx.cmd_array()), 'PYTHONDONTWRITEBYTECODE': '1'},
  timeout: 900,
)
