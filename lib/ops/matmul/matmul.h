/* The matrix product, in a form of the caller's choice. */
#ifndef KN_OPS_MATMUL_MATMUL_H
#define KN_OPS_MATMUL_MATMUL_H

#include "ops/matmul/gemm.h"
#include "runtime/tune/clblast_routines.h"

#include <kiln/matmul.h>

/* kiln_matmul, which passes NULL for the choice, which may be CLBlast. */
kiln_status kn_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                      const kiln_matmul_params *params, const kn_tile_config *form);

/* matmul_clblast.c */

typedef struct kn_clblast_matmul {
    kn_clblast_product call;
    uint64_t workspace_bytes;
} kn_clblast_matmul;

bool kn_clblast_is_chosen(kiln_context *context, const kn_gemm_class *products);

/* For tensors that have passed their checks, and been transposed. What CLBlast cannot do is KILN_ERR_UNSUPPORTED. */
kiln_status kn_clblast_matmul_of(kn_clblast_matmul *product, kiln_queue *queue, const kiln_tensor *out,
                                 const kiln_tensor *a, const kiln_tensor *b, const kiln_matmul_params *params);

/* With the queue's scratch as its workspace. */
kiln_status kn_clblast_multiply(kiln_queue *queue, const kn_clblast_matmul *product);

#endif
