demo = executable('fashion', 'fashion/idx.c', 'fashion/main.c', 'fashion/pictures.c',
  dependencies: [kiln_dep, dependency('zlib')],
)
