/* What the gpu family's methods of convolution share. */
#ifndef KN_OPS_CONV_GPU_H
#define KN_OPS_CONV_GPU_H

#include "ops/conv/conv.h"

#include "conv/layout_gpu.h"

extern const kn_conv_method kn_conv_gpu_winograd;

#endif
