# The layers that need no device, compiled once for this program and for the library, whose kernels it embeds.
lower_layers = static_library('lower-layers', base_export_sources, source_text_sources,
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

embed = executable('kiln-embed', 'main.c',
  link_with: [lower_layers, os_and_base],
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: [os_dependencies, os_entry_dep],
  install: true,
)

# From here on, `embed` is the one that runs on the build machine.
if meson.is_cross_build()
  embed = executable('kiln-embed-native', 'main.c',
    os_parts['build']['sources'], base_sources, base_export_sources, source_text_sources,
    c_args: base_arguments,
    include_directories: private_includes,
    dependencies: [os_parts['build']['dependencies'], os_parts['build']['entry']],
    override_options: ['c_std=c11', 'optimization=0'],
    native: true,
  )
endif

# Follow it with --symbol NAME.
embed_command = [embed, '@INPUT@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@', '-I', meson.project_source_root() / 'cl']
