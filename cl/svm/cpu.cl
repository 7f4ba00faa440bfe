/* The SVM's program for the cpu family. A kernel that takes `task_counter` is launched with one work-item for each
 * core, and those claim its tasks one at a time. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/fold.h"
#include "common/vector.h"
#include "common/task_queue.h"
#include "svm/base.h"
#include "svm/cache.h"
#include "svm/function.h"
#include "svm/points.h"
#include "svm/smo.h"
#include "svm/strip_cpu.h"
#include "svm/thin_cpu.h"

#include "svm/cache.cl"
#include "svm/decide_cpu.cl"
#include "svm/points_cpu.cl"
#include "svm/rows_cpu.cl"
#include "svm/sums_cpu.cl"
#include "svm/predict_cpu.cl"
#include "svm/select_cpu.cl"
#include "svm/solve_cpu.cl"
