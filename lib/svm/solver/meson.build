svm_sources += files(
  'queues.c', 'engine.c', 'host_dual.c', 'host_newton.c', 'host_problem.c', 'host_solver.c', 'lane.c', 'problem.c',
  'recording.c', 'round.c', 'solution.c', 'solver.c', 'training_set.c', 'verify.c', 'wave.c',
)
