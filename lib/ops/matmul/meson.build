ops_sources += files('clblast.c', 'find.c', 'gemm.c', 'gemm_trial.c', 'matmul.c', 'tile_configs.c')
