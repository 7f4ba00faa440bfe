/* The SVM's program for the gpu family. A kernel is launched with one work-group for each of its tasks. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"

/* A GPU's compiler fuses this expression wherever it stands. On a device without the instruction, fma is a long
 * routine, and rusticl takes minutes to compile its copies. */
#undef multiply_add
#define multiply_add(a, b, c) ((a) * (b) + (c))

#include "common/fold.h"
#include "common/sub_groups.h"
#include "svm/base.h"
#include "svm/cache.h"
#include "svm/function.h"
#include "svm/layout_gpu.h"
#include "svm/points.h"
#include "svm/predict_layout.h"
#include "svm/smo.h"
#include "svm/task_gpu.h"

#include "svm/cache.cl"
#include "svm/decide_gpu.cl"
#include "svm/points_gpu.cl"
#include "svm/predict_gpu.cl"
#include "svm/rows_gpu.cl"
#include "svm/select_gpu.cl"
#include "svm/solve_gpu.cl"
#include "svm/sparse_gpu.cl"
#include "svm/sums_gpu.cl"
