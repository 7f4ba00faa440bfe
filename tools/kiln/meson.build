program_includes = include_directories('.')
program_dependencies = [dependency('libcjson', include_type: 'system'), dependency('zlib'),
                        dependency('libutf8proc', include_type: 'system'), os_dependencies,
                        dependency('iconv', 'win-iconv')]

# A folder includes only those listed before it.
program_sources = []
foreach folder : ['support', 'reports', 'arrays', 'workloads', 'offline', 'sheets', 'learning', 'search', 'commands']
  subdir(folder)
endforeach

# All of the program but main. Tests of its parts use this too.
commands_dep = declare_dependency(
  link_with: static_library('kiln-commands', program_sources, os_tool_sources,
    c_args: ['-DCLI_SYSTEM="@0@ @1@"'.format(host_machine.system(), host_machine.cpu_family()), '-DKILN_STATIC'],
    include_directories: private_includes,
    dependencies: program_dependencies,
  ),
  include_directories: [private_includes, program_includes],
  dependencies: program_dependencies,
)

as_program = {
  'dependencies': [commands_dep, kiln_internal_dep, os_entry_dep],
  'install': true,
}
kiln_program = executable('kiln', 'main.c', kwargs: as_program)

# These are programs and not links, because Windows has no links, and so that a user may give them LIBSVM's own names.
svm_programs = []
foreach name : ['train', 'predict', 'scale']
  svm_programs += executable('kiln-svm-' + name, 'svm_main.c', c_args: '-DCLI_COMMAND=cli_svm_' + name,
    kwargs: as_program,
  )
endforeach
