fashion_dependencies = [kiln_dep, dependency('zlib')]
demo = executable('fashion', 'fashion/images.c', 'fashion/main.c', 'fashion/pictures.c',
  dependencies: fashion_dependencies,
)
softmax_example = executable('softmax', 'fashion/images.c', 'softmax/main.c', dependencies: fashion_dependencies)

embed_first = has_host ? kiln_embed_host : kiln_embed
first_examples = {
  'KILN_FIRST_OP': executable('first-op', 'first/op.c', dependencies: kiln_dep),
  'KILN_FIRST_KERNEL': executable('first-kernel', 'first/kernel.c', embed_first.process('first/brighten.cl'),
    dependencies: kiln_dep,
  ),
  'KILN_FIRST_SVM': executable('first-svm', 'first/svm.c', dependencies: kiln_dep),
}

# segment and the with-* folders are projects of their own. Here the latter only get Kiln's warnings, and an entry in
# compile_commands.json.
executable('scale', 'with-pkg-config/main.c', kiln_embed.process('with-pkg-config/scale.cl'), dependencies: kiln_dep)
executable('ramp', 'with-meson/main.c',
  kiln_embed.process('with-meson/ramp.cl', extra_args: ['-I', meson.current_source_dir() / 'with-meson/kernels']),
  dependencies: kiln_dep,
)
