fuzz_sources = files(
  'driver.c', 'libsvm.c', 'lying_child.c', 'main.c', 'memory_files.c', 'npy.c', 'number.c', 'opencl_text.c', 'record.c',
  'sheet.c', 'stored.c',
)

# Every build compiles the targets, so that they keep up with the parsers.
static_library('fuzz-targets', fuzz_sources, include_directories: [private_includes, program_includes])

if cc.get_id() == 'clang'
  sanitizers = ['-fsanitize=fuzzer,address,undefined,float-cast-overflow', '-fno-sanitize-recover=all']
  wrapped = []
  foreach name : [
    'kn_file_size', 'kn_file_read', 'kn_file_is_same', 'kn_file_replace', 'kn_bell_ring', 'kn_shared_create',
    'kn_resident_start', 'kn_resident_send', 'kn_resident_process', 'kn_resident_relay', 'kn_resident_await',
    'kn_resident_stop', 'kn_resident_finish', 'kn_resident_destroy', 'kiln_program_kernel', 'kn_args_check',
  ]
    wrapped += '-Wl,--wrap=' + name
  endforeach
  executable('fuzz', fuzz_sources, npy_sources, os_sources, os_tool_sources, base_sources, base_export_sources,
    source_text_sources, runtime_sources, ops_sources, recorder_sources, svm_sources, sheet_sources, embedded_sources,
    c_args: base_arguments + sanitizers,
    link_args: sanitizers + wrapped,
    include_directories: [private_includes, program_includes],
    dependencies: program_dependencies,
    build_by_default: false,
  )
endif
