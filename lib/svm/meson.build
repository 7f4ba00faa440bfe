svm_sources = []
foreach folder : ['data', 'model', 'kernel', 'solver', 'predict', 'train', 'builtin']
  subdir(folder)
endforeach
