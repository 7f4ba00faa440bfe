embedded_sources = []
foreach op : ['elementwise', 'gemm', 'histogram', 'softmax', 'svm']
  foreach family : ['cpu', 'gpu']
    file = op / family + '.cl'
    symbol = 'kn_@0@_@1@'.format(op, family)
    embedded_sources += custom_target(symbol,
      input: file,
      output: symbol + '.c',
      depfile: symbol + '.d',
      command: [embed_command, '--symbol', symbol, '--name', file],
    )
  endforeach
endforeach
