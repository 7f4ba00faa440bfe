/* The matrix product in a given tile configuration, and by CLBlast. */
#ifndef KN_OPS_MATMUL_MATMUL_H
#define KN_OPS_MATMUL_MATMUL_H

#include "ops/matmul/gemm.h"
#include "runtime/tune/clblast_routines.h"

#include <kiln/matmul.h>

/* This is kiln_matmul in a given configuration. NULL takes the stored choice, which may be CLBlast. */
kiln_status kn_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                      const kiln_matmul_params *params, const kn_tile_config *tile);

typedef struct kn_clblast_matmul {
    kn_clblast_product call;
    uint64_t workspace_bytes;
} kn_clblast_matmul;

bool kn_clblast_is_chosen(kiln_context *context, const kn_gemm_class *products);

/* Describes a call for checked and transposed tensors. What CLBlast cannot do is KILN_ERR_UNSUPPORTED. */
kiln_status kn_clblast_matmul_of(kn_clblast_matmul *product, kiln_queue *queue, const kiln_tensor *out,
                                 const kiln_tensor *a, const kiln_tensor *b, const kiln_matmul_params *params);

/* Queues the call, with the queue's scratch memory as its workspace. */
kiln_status kn_clblast_multiply(kiln_queue *queue, const kn_clblast_matmul *product);

#endif
