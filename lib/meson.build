library_sources = runtime_sources
if has_ops
  subdir('ops')
  library_sources += ops_sources
endif
if has_recorder
  subdir('recorder')
  library_sources += recorder_sources
endif
if has_svm
  subdir('svm')
  library_sources += svm_sources + (has_recorder ? [] : files('recorder/absent.c'))
endif
subdir('builtin')

embedded_sources = []
foreach symbol, file : kernel_files
  builds = []
  foreach level, defines : has_host ? host_levels : {}
    foreach build : host_builds.get(symbol, [])
      builds += ['--host-level', level, '--host-options', ' '.join('-w', defines[0], build.replace('@TILE@', defines[1]))]
    endforeach
  endforeach
  embedded_sources += custom_target(symbol,
    input: kernel_dir / file,
    output: builds == [] ? symbol + '.c' : [symbol + '.c', symbol + '_host.o'],
    depfile: symbol + '.d',
    command: [embed_command, '--symbol', symbol, '--name', file, builds == [] ? [] : host_arguments + builds],
  )
endforeach

soversion = meson.project_version().split('.')[0]
libkiln = both_libraries('kiln', library_sources, builtin_sources, embedded_sources,
  objects: [os_and_base.extract_all_objects(recursive: false), lower_layers.extract_all_objects(recursive: false)],
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)

kiln_dep = declare_dependency(link_with: libkiln.get_shared_lib(), include_directories: public_includes)
kiln_static_dep = declare_dependency(
  compile_args: '-DKILN_STATIC',
  link_with: libkiln.get_static_lib(),
  include_directories: public_includes,
)

# For kiln-helper and the tests, which also call the library's private functions.
kiln_internal_dep = declare_dependency(
  compile_args: '-DKILN_STATIC',
  link_with: libkiln.get_static_lib(),
  include_directories: private_includes,
  dependencies: os_dependencies,
)
