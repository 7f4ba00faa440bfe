# The kernels to embed, by their C symbol. Each op adds its own, and lib/meson.build embeds them all.
kernel_files = {'kn_probe_cl': 'probe/probe.cl'}
kernel_dir = meson.current_source_dir()
