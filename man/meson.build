install_man('kiln-embed.1')
if build_program
  install_man('kiln.1')
endif
