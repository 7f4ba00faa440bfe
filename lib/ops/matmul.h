/* The matrix product, in a form of the caller's choice. */
#ifndef KN_OPS_MATMUL_H
#define KN_OPS_MATMUL_H

#include "ops/gemm.h"

#include <kiln/matmul.h>

/* kiln_matmul, which passes NULL for the chosen form. */
kiln_status kn_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                      const kiln_matmul_params *params, const kn_form *form);

#endif
