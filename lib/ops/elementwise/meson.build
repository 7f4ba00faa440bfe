ops_sources += files('descriptor.c', 'elementwise.c', 'reference.c', 'transfer.c')
kernel_files += {
  'kn_arithmetic_cl': 'elementwise/arithmetic.cl',
  'kn_convert_cl': 'elementwise/convert.cl',
  'kn_quantized_cl': 'elementwise/quantized.cl',
}
