/* The methods that gather patches into rows of a matrix. */
#include "common/base.h"
#include "conv/lanes.h"

#include "conv/access_gpu.h"
#include "conv/im2col_gpu.h"
#include "conv/implicit_gpu.h"
#include "conv/pack.h"
