svm_sources += files(
  'batch.c', 'device_load.c', 'device_solver.c', 'host_dual.c', 'host_newton.c', 'host_problem.c', 'host_solver.c',
  'problem.c', 'queues.c', 'round.c', 'solution.c', 'solver.c', 'training_set.c', 'verify.c',
)
