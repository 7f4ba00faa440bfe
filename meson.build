project('kiln', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release'],
)

cc = meson.get_compiler('c')
fs = import('fs')

has_ops = get_option('ops')
has_recorder = has_ops and get_option('recorder')
has_svm = has_ops and get_option('svm')
is_whole = has_recorder and has_svm

# An application that has Kiln as a subproject, or leaves parts of it out, should need only what the library needs.
wanted = get_option('tests') or (is_whole and not meson.is_subproject()) ? ['true', 'auto'] : ['true']
build_program = get_option('program') in wanted
build_examples = get_option('examples') in wanted
if not is_whole and (build_program or build_examples or get_option('tests'))
  error('The program, the examples and the tests need the options ops, recorder and svm to be true')
endif

# The host device runs code that clang has compiled. Each of these systems has one calling convention for a processor.
host_triples = {'linux': 'linux-gnu', 'darwin': 'apple-darwin', 'windows': 'w64-mingw32'}
if cc.get_argument_syntax() == 'msvc'
  host_triples += {'windows': 'pc-windows-msvc'}
endif
host_triple = host_machine.cpu_family() + '-' + host_triples.get(host_machine.system(), '')
host_feature = get_option('host').require(
  host_machine.cpu_family() in ['x86_64', 'aarch64'] and host_machine.system() in host_triples,
  error_message: 'the host device is for x86-64 and aarch64, on ' + ', '.join(host_triples.keys()),
)
clang = find_program('clang', version: '>= 14', native: true, required: host_feature)
has_host = clang.found()
summary('host device', has_host, bool_yn: true)

add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  '-DKN_HAS_HOST=@0@'.format(has_host.to_int()),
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
subdir('tools/compilers')
subdir('tools/embed')
subdir('cl')
subdir('lib')
subdir('libexec')
subdir('packaging')
subdir('man')
install_data('LICENSE', install_dir: get_option('datadir') / 'licenses/kiln', install_tag: 'runtime')

if build_program
  subdir('tools/kiln')
endif
if build_examples
  subdir('examples')
endif
if get_option('tests')
  subdir('tests')
endif
