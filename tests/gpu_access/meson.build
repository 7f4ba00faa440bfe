# The test compiles the plug-in itself, since only its own step installs Oclgrind's headers.
access_cases = executable('access_cases', 'cases.c', kiln_embed.process('planted.cl'), dependencies: kiln_internal_dep)

test('gpu_access/test_patterns.py', python,
  args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir() / 'test_patterns.py'],
  suite: 'gpu-access',
  depends: access_cases,
  env: {'KILN_ACCESS_CASES': access_cases.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'},
  timeout: 900,
)
