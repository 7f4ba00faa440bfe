/* The SVM's kernels. Where a kernel takes `tickets`, there is a work-item for each core, and they share out its tasks.
 */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/vector.h"

#include "common/exp.h"
#include "common/task_queue.h"
#include "common/wide.h"
#include "matmul/tile_cpu.h"
#include "svm/layout.h"

#include "svm/cache.h"
#include "svm/function.h"
#include "svm/points.h"
#include "svm/smo.h"

#include "svm/decide.h"
#include "svm/strip_cpu.h"

#include "svm/lines_cpu.h"
#include "svm/select_cpu.h"
#include "svm/subproblem_cpu.h"
#include "svm/sums_cpu.h"

#include "svm/predict_cpu.h"
#include "svm/solver_cpu.h"
