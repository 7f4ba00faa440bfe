install_man('kiln-embed.1')
if build_program
  install_man('kiln.1')
  foreach name : ['train', 'predict', 'scale']
    install_data('see-kiln.1', rename: 'kiln-svm-@0@.1'.format(name), install_dir: get_option('mandir') / 'man1',
      install_tag: 'man',
    )
  endforeach
endif
