/* The SVM's kernels. Each has a work-group for each of its tasks. */
#define COLUMNS_AS_ROWS

#include "common/base.h"
#include "common/exp.h"
#include "common/reduce.h"
#include "common/wide.h"
#include "gemm/tile_gpu.h"
#include "svm/layout.h"

#include "svm/cache.h"
#include "svm/function.h"
#include "svm/points.h"
#include "svm/smo.h"

#include "svm/decide.h"
#include "svm/lines_gpu.h"
#include "svm/select_gpu.h"
#include "svm/solver_gpu.h"
