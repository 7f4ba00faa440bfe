/* The SVM's program for the cpu family. A kernel that takes `task_counter` is launched with one work-item for each
 * core, and those claim its tasks one at a time. */
#include "svm/cache.cl"
#include "svm/decide.cl"
#include "svm/points.cl"
#include "svm/predict_cpu.cl"
#include "svm/rows_cpu.cl"
#include "svm/select_cpu.cl"
#include "svm/solve_cpu.cl"
#include "svm/sums_cpu.cl"
