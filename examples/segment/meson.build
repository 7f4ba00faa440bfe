project('segment', 'c', default_options: ['c_std=c11', 'buildtype=release'])

kiln = dependency('kiln', include_type: 'system')
outputs = ['@BASENAME@_cl.c', '@BASENAME@_cl.h']
arguments = ['@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@']
if kiln.get_variable('has_host') == 'true'
  outputs += '@BASENAME@_host.o'
  arguments += ['--host', '@OUTPUT2@', '--target', kiln.get_variable('host_target')]
endif
kiln_embed = generator(find_program('kiln-embed', native: true),
  output: outputs,
  depfile: '@BASENAME@_cl.d',
  arguments: arguments,
)

libraries = [kiln, meson.get_compiler('c').find_library('m', required: false)]
foreach name : ['sdl2', 'SDL2_image', 'SDL2_ttf', 'fontconfig', 'libexif']
  libraries += dependency(name, include_type: 'system')
endforeach

executable('segment', 'main.c', 'photo.c', 'scribbles.c', 'segmenter.c', 'view.c', 'worker.c',
  kiln_embed.process('segment.cl'),
  dependencies: libraries,
)
