project('segment', 'c', default_options: ['c_std=c11', 'buildtype=release'])

kiln_embed = generator(find_program('kiln-embed', native: true),
  output: ['@BASENAME@_cl.c', '@BASENAME@_cl.h'],
  depfile: '@BASENAME@_cl.d',
  arguments: ['@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@'],
)

libraries = [meson.get_compiler('c').find_library('m', required: false)]
foreach name : ['kiln', 'sdl2', 'SDL2_image', 'SDL2_ttf', 'fontconfig', 'libexif']
  libraries += dependency(name, include_type: 'system')
endforeach

executable('segment', 'main.c', 'photo.c', 'scribbles.c', 'segmenter.c', 'view.c', 'worker.c',
  kiln_embed.process('segment.cl'),
  dependencies: libraries,
)
