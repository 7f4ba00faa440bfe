# A cross build also needs these for the build machine, which runs kiln-embed.
os_parts = {}
foreach machine : meson.is_cross_build() ? ['host', 'build'] : ['host']
  native = machine == 'build'
  system = native ? build_machine.system() : host_machine.system()
  compiler = meson.get_compiler('c', native: native)
  sources = files('child.c', 'drivers.c', 'files.c', 'machine/affinity.c', 'machine/cgroup.c', 'machine/processor.c')
  if system == 'windows'
    is_mingw = compiler.get_argument_syntax() != 'msvc'
    sources += files('windows.c', 'windows_child.c', 'windows_drivers.c', 'windows_environment.c', 'windows_files.c',
                     'windows_modules.c', 'windows_owners.c', 'windows_process.c', 'windows_text.c',
                     'process/windows_shared.c')
    tool_sources = files('windows_tool.c')
    # MinGW's own printf has %zu. Its isfinite warns of a branch that is not taken. A static libgcc leaves no DLL of the
    # compiler's to ship.
    needs = [
      compiler.find_library('advapi32'),
      declare_dependency(
        compile_args: is_mingw ? ['-D__USE_MINGW_ANSI_STDIO=1', '-Wno-float-conversion'] : '-D_CRT_SECURE_NO_WARNINGS',
        link_args: is_mingw ? '-static-libgcc' : [],
      ),
    ]
    entry = declare_dependency(sources: 'windows_main.c', link_args: is_mingw ? '-municode' : '/ENTRY:wmainCRTStartup')
  else
    sources += files('posix.c', 'posix_child.c', 'posix_files.c', 'posix_modules.c', 'process/posix_resident.c',
                     'signals/faults.c')
    if system == 'darwin'
      sources += files('macos.c', 'process/macos_shared.c')
    else
      sources += files('linux.c', 'linux_drivers.c', 'process/linux_shared.c')
    endif
    tool_sources = files('posix_tool.c')
    needs = [
      dependency('threads', native: native),
      compiler.find_library('dl', required: false),
      compiler.find_library('m', required: false),
      # Asking macOS for the standard alone would hide flock, dladdr and sysctl.
      declare_dependency(compile_args: system == 'darwin' ? '-D_DARWIN_C_SOURCE' : '-D_XOPEN_SOURCE=700'),
    ]
    entry = declare_dependency()
  endif
  os_parts += {machine: {'sources': sources, 'tool_sources': tool_sources, 'dependencies': needs, 'entry': entry}}
endforeach

os_sources = os_parts['host']['sources']
os_tool_sources = os_parts['host']['tool_sources']
os_tool_dep = host_machine.system() == 'windows' ? [] : dependency('iconv')
os_dependencies = os_parts['host']['dependencies']

# Each program links this, so that its main gets UTF-8.
os_entry_dep = os_parts['host']['entry']
