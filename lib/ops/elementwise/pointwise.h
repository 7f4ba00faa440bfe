/* The launcher behind every op that takes each element by itself. */
#ifndef KN_OPS_ELEMENTWISE_POINTWISE_H
#define KN_OPS_ELEMENTWISE_POINTWISE_H

#include "ops/common/kernels.h"

#include "elementwise/layout.h"

extern const kn_builtin kn_arithmetic_program;
extern const kn_builtin kn_convert_program;
extern const kn_builtin kn_quantized_program;

typedef struct kn_pointwise {
    const char *op;
    const kn_builtin *program;
    size_t specialization;
    elementwise_job job; /* The launcher fills in the job's types. */
    const kiln_tensor *out;
    const kiln_tensor *in[2]; /* The second input may be NULL. */
} kn_pointwise;

/* Sets the result's rank and shape to those that `a` and `b` broadcast to, by NumPy's rule. */
kiln_status kn_broadcast(const char *op, kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b);

/* The output has passed its checks, and the inputs broadcast to it. This checks their buffers, and queues the work. */
kiln_status kn_pointwise_run(kiln_queue *queue, const kn_pointwise *work);

#endif
