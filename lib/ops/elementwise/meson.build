ops_sources += files('check.c', 'descriptor.c', 'elementwise.c', 'reference.c', 'transfer.c')
kernel_files += {
  'kn_arithmetic_cl': 'elementwise/arithmetic.cl',
  'kn_convert_cl': 'elementwise/convert.cl',
  'kn_quantized_cl': 'elementwise/quantized.cl',
}

arithmetic_builds = []
convert_builds = []
foreach type : ['U8', 'I8', 'U16', 'I16', 'U32', 'I32', 'U64', 'I64', 'F16', 'F32', 'F64']
  arithmetic_builds += '-DTYPE_' + type
  convert_builds += '-DFROM_DOUBLE -DTYPE_' + type
endforeach
host_builds += {'kn_arithmetic_cl': arithmetic_builds, 'kn_convert_cl': convert_builds, 'kn_quantized_cl': ['']}
