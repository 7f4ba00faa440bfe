# The kernels to embed, by their C symbol. Each op adds its own, and lib/meson.build embeds them all.
kernel_files = {'kn_probe_cl': 'probe/probe.cl', 'kn_measure_cl': 'probe/measure.cl'}
# The defines of each build that the host device needs, by the same symbol. A test holds these lists to the ops' own.
# @TILE@ stands for the default tile configuration.
host_builds = {'kn_measure_cl': ['']}
kernel_dir = meson.current_source_dir()

# What kn_builtin_config_spec gives for each instruction set: its defines, and those of its tile configuration.
host_levels = {'baseline': ['-DVEC=4', '-DTILE_ROWS=6']}
if host_machine.cpu_family() == 'x86_64'
  host_levels = {
    'baseline': ['-DVEC=4 -DSLOW_FMA', '-DTILE_ROWS=6'],
    'avx2': ['-DVEC=8', '-DTILE_ROWS=6'],
    'avx512': ['-DVEC=16', '-DTILE_ROWS=12'],
  }
endif
