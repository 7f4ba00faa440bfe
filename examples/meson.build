fashion_dependencies = [kiln_dep, dependency('zlib')]
demo = executable('fashion', 'fashion/images.c', 'fashion/main.c', 'fashion/pictures.c',
  dependencies: fashion_dependencies,
)
softmax_example = executable('softmax', 'fashion/images.c', 'softmax/main.c', dependencies: fashion_dependencies)

# The with-* folders are projects of their own, which tools/check-install builds. Here they only get Kiln's warnings,
# and an entry in compile_commands.json.
executable('scale', 'with-pkg-config/main.c', kiln_embed.process('with-pkg-config/scale.cl'), dependencies: kiln_dep)
executable('ramp', 'with-meson/main.c',
  kiln_embed.process('with-meson/ramp.cl', extra_args: ['-I', meson.current_source_dir() / 'with-meson/kernels']),
  dependencies: kiln_dep,
)
