svm_sources = []
foreach folder : ['data', 'model', 'kernel', 'solver', 'predict', 'train']
  subdir(folder)
endforeach
