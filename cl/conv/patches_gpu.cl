/* The gpu family's two methods that gather patches into the rows of a matrix: im2col and implicit GEMM. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "matmul/layout.h"
#include "conv/layout.h"
#include "conv/access.h"
#include "conv/access_gpu.h"
#include "conv/im2col_gpu.cl"
#include "conv/implicit_gpu.cl"
#include "conv/pack.cl"
