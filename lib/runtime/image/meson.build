runtime_sources += files('copy.c', 'fill.c', 'format.c', 'image.c', 'region.c', 'sampler.c', 'tiles.c', 'transfer.c')
