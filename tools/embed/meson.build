# The layers that need no device, compiled once for this program and for the library, whose kernels it embeds.
lower_layers = static_library('lower-layers', base_export_sources, source_text_sources,
  c_args: base_arguments,
  include_directories: private_includes,
  dependencies: os_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# What a kiln-embed is made of besides its own files, for the host machine and for the build machine.
tool_includes = [private_includes, include_directories('..')]
on_host = {
  'link_with': [lower_layers, os_and_base],
  'c_args': base_arguments,
  'include_directories': tool_includes,
  'dependencies': [os_dependencies, os_entry_dep, os_tool_dep],
}
on_build = on_host
if meson.is_cross_build()
  on_build = {
    'c_args': base_arguments,
    'include_directories': tool_includes,
    'dependencies': [os_parts['build']['dependencies'], os_parts['build']['entry']],
    'override_options': ['c_std=c11', 'optimization=0'],
    'native': true,
  }
  on_build += {
    'link_with': static_library('lower-layers-native', os_parts['build']['sources'], base_sources, base_export_sources,
      source_text_sources,
      kwargs: on_build + {'dependencies': os_parts['build']['dependencies']},
    ),
  }
endif

embed_arguments = ['@INPUT@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@', '-I', meson.project_source_root() / 'cl']
embed_sources = files('main.c', 'host/absent.c')
if has_host
  # kiln-embed carries the built-in functions of the host device, which a first, plain one embeds.
  plain_embed = executable('kiln-embed-plain', embed_sources, kwargs: on_build)
  embed_sources = compiler_sources + files(
    'main.c', 'host/clang.c', 'host/coroutine.c', 'host/entry.c', 'host/host.c', 'host/module.c', 'host/object.c',
    'host/operands.c', 'host/rewrite.c', 'host/signature.c',
  )
  foreach name : ['builtins.cl', 'layout.h', 'prologue.h']
    symbol = 'embed_' + name.underscorify()
    embed_sources += custom_target(symbol,
      input: meson.project_source_root() / 'cl/host' / name,
      output: symbol + '.c',
      depfile: symbol + '.d',
      command: [plain_embed, embed_arguments, '--symbol', symbol, '--name', 'host' / name],
    )
  endforeach
endif
embed = executable('kiln-embed', embed_sources, os_tool_sources, kwargs: on_host, install: true)

# From here on, `embed` is the one that runs on the build machine.
if meson.is_cross_build()
  embed = executable('kiln-embed-native', embed_sources, os_parts['build']['tool_sources'], kwargs: on_build)
endif

# Follow it with --symbol NAME.
embed_command = [embed, embed_arguments]

# Follow that with this for host code, whose object is the second output.
host_arguments = has_host ? ['--host', '@OUTPUT1@', '--target', host_triple, '--clang', clang.full_path()] : []
