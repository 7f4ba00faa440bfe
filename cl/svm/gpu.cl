/* The SVM's kernels. Each has a work-group for each of its tasks. */
#include "common/base.h"
#include "common/exp.h"
#include "common/reduce.h"
#include "common/wide.h"
#include "gemm/tile_gpu.h"
#include "svm/layout.h"

#include "svm/cache.h"
#include "svm/rbf.h"
#include "svm/smo.h"
#include "svm/vote.h"

#include "svm/lines_gpu.h"
#include "svm/solver_gpu.h"
