/* The SVM's kernels. Each has a work-group for each of its tasks. */
#define KILN_ALLOW_SPIRV
#define COLUMNS_AS_ROWS

#include "common/base.h"

/* A GPU's compiler fuses this wherever it stands. Without the instruction, fma is a long routine, and rusticl takes
 * minutes to compile its copies. */
#undef multiply_add
#define multiply_add(a, b, c) ((a) * (b) + (c))

#include "common/exp.h"
#include "common/reduce.h"
#include "common/wide.h"
#include "matmul/tile_gpu.h"
#include "svm/layout.h"

#include "svm/cache.h"
#include "svm/function.h"
#include "svm/points.h"
#include "svm/smo.h"

#include "svm/decide.h"
#include "svm/lines_gpu.h"
#include "svm/select_gpu.h"
#include "svm/solver_gpu.h"
