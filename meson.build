project('kiln', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release'],
)

cc = meson.get_compiler('c')
fs = import('fs')

# An application that has Kiln as a subproject should need nothing but what the library needs.
wanted = meson.is_subproject() and not get_option('tests') ? ['true'] : ['true', 'auto']
build_program = get_option('program') in wanted
build_examples = get_option('examples') in wanted

add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  cc.get_supported_arguments(
    '-Wcast-qual', '-Wconversion', '-Wdouble-promotion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow',
    '-Wstrict-prototypes', '-Wundef', '-Wvla', '-Wwrite-strings',
  ),
  language: 'c',
)

public_includes = include_directories('include')
# cl/ holds the structs that the host shares with the kernels.
private_includes = [public_includes, include_directories('lib', 'cl')]

subdir('include/kiln')
subdir('lib/os')
subdir('lib/base')
subdir('lib/runtime')
subdir('tools/embed')
subdir('cl')
subdir('lib')
subdir('libexec')
subdir('packaging')
subdir('man')

if build_program
  subdir('tools/kiln')
endif
if build_examples
  subdir('examples')
endif
if get_option('tests')
  subdir('tests')
endif
