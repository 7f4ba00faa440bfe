fuzz_sources = files(
  'libsvm.c', 'main.c', 'memory_files.c', 'npy.c', 'number.c', 'opencl_text.c', 'record.c', 'sheet.c', 'stored.c',
)

# Every build compiles the targets, so that they keep up with the parsers.
static_library('fuzz-targets', fuzz_sources, include_directories: [private_includes, program_includes])

if cc.get_id() == 'clang'
  sanitizers = ['-fsanitize=fuzzer,address,undefined,float-cast-overflow', '-fno-sanitize-recover=all']
  executable('fuzz', fuzz_sources, npy_sources, os_sources, os_tool_sources, base_sources, base_export_sources,
    source_text_sources, runtime_sources, ops_sources, recorder_sources, svm_sources, sheet_sources, embedded_sources,
    c_args: base_arguments + sanitizers,
    link_args: sanitizers + '-Wl,--wrap=kn_file_size,--wrap=kn_file_read,--wrap=kn_file_is_same,--wrap=kn_file_replace',
    include_directories: [private_includes, program_includes],
    dependencies: program_dependencies,
    build_by_default: false,
  )
endif
