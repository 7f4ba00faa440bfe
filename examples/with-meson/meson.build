project('ramp', 'c')

kiln_embed = subproject('kiln').get_variable('kiln_embed_host')

executable('ramp', 'main.c',
  kiln_embed.process('ramp.cl', extra_args: ['-I', meson.current_source_dir() / 'kernels']),
  dependencies: dependency('kiln'),
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
