/* The shapes of gemm/layout.h, for a variant. */
#ifndef KN_OPS_GEMM_H
#define KN_OPS_GEMM_H

#include "ops/family.h"

#include "gemm/layout.h"

typedef struct kn_gemm_shape {
    uint32_t panel;     /* columns */
    uint32_t task_rows; /* of what one group computes */
    uint32_t task_columns;
} kn_gemm_shape;

kn_gemm_shape kn_gemm_shape_for(const kn_kernels *kernels);
uint64_t kn_gemm_padded_depth(const kn_kernels *kernels, uint64_t depth);

#endif
