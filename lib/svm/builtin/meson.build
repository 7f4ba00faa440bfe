svm_sources += files('descriptor.c')
kernel_files += {'kn_svm_cpu': 'svm/cpu.cl', 'kn_svm_gpu': 'svm/gpu.cl'}
op_names += 'svm'
