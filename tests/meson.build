cmocka = dependency('cmocka')
is_windows = host_machine.system() == 'windows'

subdir('reference')
support = static_library('test-support', reference_sources,
  'support/check.c', 'support/fake.c', 'support/gate.c', 'support/tile_configs.c', 'support/models.c',
  'support/numbers.c', 'support/pictures.c', 'support/planted.c', 'support/programs.c', 'support/samples.c',
  'support/variants.c', 'support/views.c',
  is_windows ? 'support/system_windows.c' : 'support/system_posix.c', os_tool_sources,
  dependencies: [kiln_internal_dep, os_tool_dep, cmocka],
  # Its loops would be most of a sanitized run, and hold none of the library's code.
  c_args: get_option('b_sanitize') == 'address,undefined' ? '-fno-sanitize=all' : [],
  override_options: 'optimization=2',
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: include_directories('.'),
  dependencies: [kiln_internal_dep, os_tool_dep, cmocka],
)

# Each folder's meson.build lists its tests by suite, slowest first. NAME is built from NAME_test.c, and NAME.py is run
# by pytest. The suite "kernels" is what Oclgrind and the other drivers run too.
#
# The suite "quick" needs no device, and those that start with "host" run on the host device. Every other test runs on a
# driver, with the host device switched off, unless its folder also names it in one of these:
#   on_host_too   it runs once more on the host device, as NAME-host, in the suite that is given
#   on_host       it runs on the host device instead, and also joins the suite "host-long"
#   on_both       likewise, but the cases that pytest marks `driver` run on a driver, as NAME-driver
#
# A driver is isolated, unless KILN_ISOLATION is off. The tests that `both_ways` names are those to which that makes the
# most difference, and they also join the suite "both-ways".
suite_of = {}
on_host_too = {}
on_host = []
on_both = []
both_ways = []
more_sources = {}
more_dependencies = {'os/child': os_entry_dep}
foreach folder : ['svm', 'ops', 'cli', 'isolation', 'builtin', 'host', 'recorder', 'runtime', 'base', 'os', 'stress']
  subdir(folder)
  foreach suite, names : suites
    foreach name : names
      suite_of += {folder + '/' + name: suite}
    endforeach
  endforeach
endforeach

# Processes that share a cold PoCL cache can crash it, so each test has its own; but see tools/checks/share-pocl-cache.
cache_root = get_option('cache_dir') == '' ? meson.current_build_dir() / 'caches' : get_option('cache_dir')
# Under Wine the driver is this machine's, so PoCL's cache may be shared with a native build. Kiln's own is under test.
own_root = is_windows ? meson.current_build_dir() / 'caches' : cache_root

# For the test of a decimal comma, which is skipped without it.
localedef = find_program('localedef', required: false)
locale = meson.current_build_dir() / 'de_DE.UTF-8'
if localedef.found() and not is_windows and not fs.exists(locale / 'LC_NUMERIC')
  run_command(localedef, '-i', 'de_DE', '-f', 'UTF-8', locale, check: false)
endif

# tools/checks/install builds this with CMake. Here it only gets Kiln's warnings, and an entry in compile_commands.json.
executable('waves', 'cmake/host/main.c', 'cmake/host/waves.c', kiln_embed.process('cmake/host/kernels/wave.cl'),
  dependencies: kiln_dep,
)

# The dry device, and what tools/check gpu-model runs on it.
has_dry_device = host_machine.system() == 'linux' and not meson.is_cross_build()
dry_sources = files('fake_driver/dry/device.c', 'fake_driver/dry/groups.c', 'fake_driver/dry/launch.c',
  'fake_driver/dry/memory.c', 'fake_driver/dry/programs.c',
)
if has_dry_device
  executable('gpu_model_jobs', 'gpu_model/jobs.c', dependencies: [commands_dep, kiln_internal_dep],
    link_args: '-Wl,--wrap=kn_now',
  )
endif

# What the tests load or run, by the variable that gives them its path.
parts = {
  'KILN_APPLICATION': executable('application', 'support/application.c', dependencies: kiln_dep),
  'KILN_EMBED': embed,
  'KILN_EVERY_OP': executable('every_op', 'support/every_op.c', dependencies: kiln_dep),
  'KILN_RUN_FILE': executable('run_file', 'support/run_file.c', dependencies: kiln_dep),
  'KILN_FAKE_DRIVER': shared_module('fake_driver',
    'fake_driver/clock.c', 'fake_driver/commands.c', 'fake_driver/fake_driver.c', 'fake_driver/imitation.c',
    'fake_driver/late_memory.c', 'fake_driver/notes.c', 'fake_driver/objects.c', 'fake_driver/portable.c',
    'fake_driver/programs.c', 'fake_driver/separate_memory.c', 'fake_driver/vendors.c',
    is_windows ? [] : ['fake_driver/cards.c', 'fake_driver/endings.c'],
    has_dry_device ? dry_sources : [],
    c_args: has_dry_device ? '-DFAKE_HAS_DRY' : [],
    include_directories: private_includes,
    dependencies: os_dependencies,
    gnu_symbol_visibility: 'hidden',
  ),
  'KILN_LIBRARY': libkiln.get_shared_lib(),
  'KILN_PROGRAM': kiln_program,
}
# Only the tests in Python use these, and those drive a POSIX system. tools/checks/windows runs the programs instead.
if not is_windows
  parts += first_examples + {
    'KILN_DEMO': demo,
    'KILN_ENCODE': executable('encode', 'support/encode.c', dependencies: kiln_dep),
    'KILN_KILL_WRITER': shared_module('kill_writer', 'stress/kill_writer.c'),
    'KILN_PAGE_FAULTS': shared_module('page_faults', 'fake_driver/page_faults.c', dependencies: os_dependencies),
    'KILN_RECORDING': executable('recording', 'support/recording.c', dependencies: kiln_dep),
    'KILN_SOFTMAX_EXAMPLE': softmax_example,
    'KILN_STARTS': executable('starts', 'support/starts.c', dependencies: [kiln_dep, os_dependencies]),
    'KILN_TUNED': executable('tuned', 'released/tuned.c', dependencies: kiln_dep),
  }
endif
foreach edition : ['1', '2']
  parts += {
    'KILN_PLUG_IN_' + edition: shared_module('plug_in_' + edition, 'support/plug_in.c',
      c_args: '-DANSWER=' + edition,
      include_directories: public_includes,
    ),
  }
endforeach

# PoCL's own cache saves the compiles, and filling Kiln's would take more of them. The tests of that have their own.
common_env = {'KILN_CACHE_DIR': 'off', 'LOCPATH': meson.current_build_dir(), 'PYTHONDONTWRITEBYTECODE': '1'}
host_device = {'KILN_DEVICE': 'host'}
needed = [helper, svm_programs]
foreach variable, part : parts
  common_env += {variable: part.full_path()}
  needed += part
endforeach

# Under the sanitizers CI leaves these runs out. Each tests a script or a compiler, or has a twin on the host device.
slow_when_sanitized = [
  'cli/test_device_report.py', 'cli/test_fragments.py', 'cli/test_histogram.py', 'cli/test_selftest.py',
  'cli/test_svm_unscaled.py', 'host/test_numbers.py', 'host/test_overloads.py',
]

quick_to_compile = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []
failing_allocations = '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=kn_shared_take'
failing_allocations += is_windows ? ',--wrap=__emutls_get_address' : ''
python = find_program(get_option('python'), required: not is_windows)

foreach name, suite : suite_of
  id = name.underscorify()
  if (name.endswith('.py') and is_windows) or (suite.startswith('host') and not has_host)
    continue
  elif name.endswith('.py')
    program = python
    arguments = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir() / name]
  else
    program = executable(id + '_test', name + '_test.c', more_sources.get(name, []),
      dependencies: [support_dep, more_dependencies.get(name, [])],
      override_options: quick_to_compile,
      link_args: name == 'runtime/faults' ? failing_allocations : [],
    )
    arguments = []
  endif
  # Testing the device takes seconds, so only the tests of that have a state of their own.
  state = name in ['runtime/device', 'runtime/faults', 'stress/test_processes.py'] ? 'state-' + id : 'state'
  environment = common_env + {'POCL_CACHE_DIR': cache_root / 'pocl-' + id, 'KILN_STATE_DIR': own_root / state}
  # glibc fills what malloc gives with this byte's complement, so an unset float reads as 3.4e38. Meson's own choice
  # is random, and with a low byte rusticl's compiler crashes, since it reads what it has freed.
  # The fill doubles the cost of starting PoCL, which these tests do hundreds of times.
  starts_often = (name.endswith('.py') or name.startswith('isolation/')
    or name in ['runtime/bundle', 'runtime/cache', 'runtime/faults'])
  environment += {'MALLOC_PERTURB_': starts_often ? '0' : '128'}
  # These fail or race the cache's own steps too.
  if name in ['runtime/faults', 'runtime/threads']
    environment += {'KILN_CACHE_DIR': own_root / 'kiln'}
  endif
  # PoCL puts all that its cache holds of a program into the binary, which would hide a form that Kiln leaves out.
  if suite == 'bundle'
    environment += {'KILN_TEST_COLD': '1'}
  endif
  # Not set by the test itself, since a Windows program's variables do not reach the driver behind Wine.
  if name == 'runtime/interop'
    environment += {'POCL_DEVICES': 'pthread pthread'}
  endif
  # Each run has a name, its suites, its device, and the marks that pytest selects.
  on_driver = suite == 'quick' ? {} : {'KILN_HOST': 'off'}
  if suite.startswith('host')
    runs = [[name, suite, host_device, '']]
  elif has_host and name in on_host + on_both
    runs = [[name, [suite, 'host-long'], host_device, 'not driver']]
    runs += name in on_both ? [[name + '-driver', suite, on_driver, 'driver']] : []
  else
    runs = [[name, name in both_ways ? [suite, 'both-ways'] : suite, on_driver, '']]
    runs += has_host and name in on_host_too ? [[name + '-host', on_host_too[name], host_device, 'not driver']] : []
  endif
  foreach run : runs
    test(run[0], program,
      args: arguments + (name.endswith('.py') ? ['-m', run[3]] : []),
      suite: [run[1], run[0] in slow_when_sanitized ? 'slow-when-sanitized' : []],
      depends: needed,
      env: environment + run[2],
      timeout: 900,
    )
  endforeach
endforeach

if not is_windows
  executable('isolation_cost', 'peers/isolation.c', dependencies: kiln_internal_dep)
  executable('overhead', 'peers/overhead.c', dependencies: kiln_internal_dep)
  executable('own_kernels', 'peers/own_kernels.c', dependencies: kiln_internal_dep)
  executable('text', 'peers/text.c', dependencies: kiln_internal_dep)
  executable('darktable', 'peers/darktable.c', dependencies: kiln_internal_dep, export_dynamic: true)
  subdir('fuzz')
  subdir('gpu_access')
  if has_host
    subdir('piglit')
  endif
  executable('svm_row', 'peers/svm_row.c', dependencies: kiln_internal_dep)
endif

# Each public header must compile alone, as C and as C++.
has_cpp = add_languages('cpp', native: false, required: not meson.is_cross_build())
header_sources = []
foreach header : public_headers
  foreach language : has_cpp ? ['c', 'cpp'] : ['c']
    header_sources += configure_file(
      input: 'header.in',
      output: '@0@.@1@'.format(header.underscorify(), language),
      configuration: {'header': header},
    )
  endforeach
endforeach
# As interop.h asks of its users.
opencl_target = '-DCL_TARGET_OPENCL_VERSION=120'
static_library('headers', header_sources, include_directories: public_includes, c_args: opencl_target,
  cpp_args: opencl_target,
)

if not meson.is_cross_build()
  subdir('cpp')
endif
