runtime_sources += files('format.c', 'image.c', 'sampler.c', 'tiles.c', 'transfer.c')
