/* The SVM's kernels. Where a kernel takes `tickets`, there is a work-item for each core, and they share out its tasks.
 */
#include "common/base.h"
#include "common/vector.h"

#include "common/exp.h"
#include "common/tickets.h"
#include "common/wide.h"
#include "gemm/tile_cpu.h"
#include "svm/layout.h"

#include "svm/cache.h"
#include "svm/rbf.h"
#include "svm/smo.h"
#include "svm/vote.h"

#include "svm/lines_cpu.h"
#include "svm/solver_cpu.h"
