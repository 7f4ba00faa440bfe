svm_sources += files('descriptor.c', 'large_model.c')
kernel_files += {'kn_svm_cpu': 'svm/cpu.cl', 'kn_svm_gpu': 'svm/gpu.cl'}
host_builds += {'kn_svm_cpu': ['@TILE@', '@TILE@ -DWIDE_DOUBLE']}
op_names += 'svm'
