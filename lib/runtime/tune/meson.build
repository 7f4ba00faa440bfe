runtime_sources += files('choices.c', 'clblast.c', 'finder.c', 'findings.c', 'ranking.c', 'trial.c', 'tunable.c')

has_clblast = cc.has_header('clblast_c.h', args: '-DCL_TARGET_OPENCL_VERSION=120', required: get_option('clblast'))
runtime_sources += files(has_clblast ? 'clblast_library.c' : 'clblast_absent.c')
