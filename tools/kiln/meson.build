program_includes = include_directories('.', '..')
program_dependencies = [dependency('libcjson', include_type: 'system'), dependency('zlib'),
                        dependency('libutf8proc', include_type: 'system'), os_dependencies, os_tool_dep]

# A folder includes only those listed before it.
program_sources = []
foreach folder : ['support', 'reports', 'arrays', 'workloads', 'offline', 'sheets', 'learning', 'search', 'commands']
  subdir(folder)
endforeach

# All of the program but main. Tests of its parts link this with the static library. On Windows, code that is
# compiled with KILN_STATIC links with either library.
commands_dep = declare_dependency(
  link_with: static_library('kiln-commands', program_sources, os_tool_sources, compiler_sources,
    c_args: ['-DCLI_SYSTEM="@0@ @1@"'.format(host_machine.system(), host_machine.cpu_family()), '-DKILN_STATIC'],
    include_directories: [private_includes, program_includes],
    dependencies: program_dependencies,
  ),
  include_directories: [private_includes, program_includes],
  dependencies: program_dependencies,
)

# The installed program finds the library by a path relative to itself, so that the installation can move. Meson leaves
# a folder absolute only if it is outside the prefix. On Windows the DLL is beside the program.
library_path = get_option('prefix') / libdir
if not fs.is_absolute(bindir) and not fs.is_absolute(libdir)
  library_path = host_machine.system() == 'darwin' ? '@loader_path' : '$ORIGIN'
  foreach step : bindir.split('/')
    library_path = step == '.' ? library_path : library_path / '..'
  endforeach
  library_path = library_path / libdir
endif

# The program calls only what the shared library exports, beside its own copy of lib/os and lib/base.
as_program = {
  'dependencies': [commands_dep, kiln_dep, os_entry_dep],
  'link_with': os_and_base,
  'install': true,
  'install_rpath': library_path,
}
kiln_program = executable('kiln', 'main.c', kwargs: as_program)

# These are programs and not links, because Windows has no links, and so that a user may give them LIBSVM's own names.
svm_programs = []
foreach name : ['train', 'predict', 'scale']
  svm_programs += executable('kiln-svm-' + name, 'svm_main.c', c_args: '-DCLI_COMMAND=cli_svm_' + name,
    kwargs: as_program,
  )
endforeach
