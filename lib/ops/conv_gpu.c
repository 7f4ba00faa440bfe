/* The gpu family's methods of convolution. */
#include "ops/conv.h"

static kiln_conv_algo guess(const kn_conv_job *job, const kiln_context *context)
{
    (void)job;
    (void)context;
    return KILN_CONV_IM2COL;
}

const kn_conv_family kn_conv_gpu_family = {{[KILN_CONV_IM2COL] = &kn_conv_im2col}, guess};
