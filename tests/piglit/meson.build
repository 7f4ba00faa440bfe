# tools/checks/piglit preloads this into piglit's tester.
shared_module('piglit_opencl', 'opencl.c', files('../../tools/compilers/run.c'), os_tool_sources,
  include_directories: tool_includes,
  dependencies: [kiln_internal_dep, os_tool_dep],
)
