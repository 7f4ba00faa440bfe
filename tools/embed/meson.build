embed = executable('kiln-embed', 'main.c', os_sources, base_sources, format_sources,
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  install: true,
)

# Follow it with --symbol NAME.
embed_command = [embed, '@INPUT@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@', '-I', meson.project_source_root() / 'cl']
