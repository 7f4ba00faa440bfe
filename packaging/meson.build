# What other projects find Kiln by.

host_variables = {'has_host': has_host.to_string(), 'host_target': host_triple}

# An application's host code calls libm.
libm = cc.find_library('m', required: false)
host_needs_libm = has_host and libm.found() and host_machine.system() != 'windows'

# First as a subproject:

kiln_dep = declare_dependency(dependencies: [kiln_dep, host_needs_libm ? libm : []], variables: host_variables)
kiln_static_dep = declare_dependency(dependencies: kiln_static_dep, variables: host_variables)
meson.override_dependency('kiln', kiln_dep, static: false)
meson.override_dependency('kiln', kiln_static_dep, static: true)
meson.override_find_program('kiln-embed', embed)

generator_outputs = ['@BASENAME@_cl.c', '@BASENAME@_cl.h']
generator_arguments = ['@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@']
kiln_embed = generator(embed,
  output: generator_outputs,
  depfile: '@BASENAME@_cl.d',
  arguments: [generator_arguments, '@EXTRA_ARGS@'],
)
kiln_embed_host = generator(embed,
  output: [generator_outputs, '@BASENAME@_host.o'],
  depfile: '@BASENAME@_cl.d',
  arguments: [
    generator_arguments, '--host', '@OUTPUT2@', '--target', host_triple, has_host ? ['--clang', clang.full_path()] : [],
    '@EXTRA_ARGS@',
  ],
)

# In a build folder the helper is near the shared library, but not near an application that is linked statically.
meson.add_devenv(environment({'KILN_HELPER': helper.full_path()}))

# And installed. These files come from templates because Meson's pkg-config module cannot write Cflags.private, and its
# CMake module needs CMake.

bindir = get_option('bindir')
libdir = get_option('libdir')
libexecdir = get_option('libexecdir')
windows = host_machine.system() == 'windows'
shared_dir = windows ? bindir : libdir

helper_places = [shared_dir, fs.parent(shared_dir) / 'libexec', fs.parent(fs.parent(shared_dir)) / 'libexec']
if libexecdir not in helper_places and './' + libexecdir not in helper_places
  warning('The library in @0@ will not find kiln-helper in @1@: see docs/embedding.md'.format(shared_dir, libexecdir))
endif

# The way from libdir to the prefix, which lets the installation move. Meson leaves a folder absolute only if it is
# outside the prefix; `/` then drops its left side, here and below.
to_prefix = get_option('prefix')
if not fs.is_absolute(libdir)
  to_prefix = '.'
  foreach step : libdir.split('/')
    to_prefix = to_prefix == '.' ? '..' : to_prefix / '..'
  endforeach
endif

exe_suffix = windows ? '.exe' : ''
installed = host_variables + {
  'version': meson.project_version(),
  'includedir': '${prefix}' / get_option('includedir'),
  'libdir': '${prefix}' / libdir,
  'embed': '${prefix}' / bindir / 'kiln-embed' + exe_suffix,
  'helper': '${prefix}' / libexecdir / 'kiln-helper' + exe_suffix,
}

# These must match os_dependencies, whose names Meson does not give.
system_libraries = windows ? ['advapi32'] : []
foreach name : windows ? [] : ['pthread', 'dl', 'm']
  system_libraries += cc.find_library(name, required: false).found() ? [name] : []
endforeach

configure_file(input: 'kiln.pc.in', output: 'kiln.pc',
  configuration: installed + {
    'prefix': '${pcfiledir}/..' / to_prefix,
    'libraries': host_needs_libm ? '-lkiln -lm' : '-lkiln',
    'system_libraries': ' -l'.join([''] + system_libraries).strip(),
  },
  install_dir: libdir / 'pkgconfig',
  install_tag: 'devel',
)

cmake_dir = libdir / 'cmake/Kiln'
import_library = cc.get_argument_syntax() == 'msvc' ? 'kiln.lib' : 'libkiln.dll.a'
shared_name = fs.name(libkiln.get_shared_lib().full_path())
configure_file(input: 'KilnConfig.cmake.in', output: 'KilnConfig.cmake',
  configuration: installed + {
    'prefix': '${here}/../..' / to_prefix,
    'shared_library': '${prefix}' / shared_dir / shared_name,
    'soname': shared_name.contains('.so.') ? 'libkiln.so.' + soversion : shared_name,
    'import_library': '${prefix}' / libdir / import_library,
    'static_library': '${prefix}' / libdir / fs.name(libkiln.get_static_lib().full_path()),
    'host_libraries': host_needs_libm ? 'm' : '',
    'system_libraries': ';'.join(system_libraries),
  },
  install_dir: cmake_dir,
  install_tag: 'devel',
)
configure_file(input: 'KilnConfigVersion.cmake.in', output: 'KilnConfigVersion.cmake',
  configuration: {'version': meson.project_version(), 'major': soversion, 'pointer_bytes': cc.sizeof('void *')},
  install_dir: cmake_dir,
  install_tag: 'devel',
)
install_data('KilnEmbed.cmake', install_dir: cmake_dir, install_tag: 'devel')
