/* Verification of an op. The host has no code for the gpu family, so a whole call is held against the op's reference:
 *
 *     kn_op_check check;
 *     kn_op_check_begin(&check, queue, "name", inputs, input_count);
 *     kiln_status status = launch(...);
 *     if (kn_op_check_fetch(&check, status, "out", out))
 *         for (size_t i = 0; kn_op_check_goes_on(&check, i); i++)
 *             kn_op_check_value(&check, i, reference(...));
 *     return kn_op_check_end(&check, status);
 */
#ifndef KN_OPS_COMMON_CHECK_H
#define KN_OPS_COMMON_CHECK_H

#include "base/memory.h"
#include "ops/common/reference.h"

enum {
    KN_CHECK_INPUTS = 3
};

/* A dense copy of a tensor on the host. Its owner frees `values`, which is NULL if there is no copy. */
typedef struct kn_host_tensor {
    kiln_tensor tensor;
    void *values;
} kn_host_tensor;

/* Waits for the queue. A NULL tensor gives no copy. */
kiln_status kn_host_tensor_read(kn_host_tensor *copy, kiln_queue *queue, const kiln_tensor *from);

/* Gives the largest finite magnitude, and 0 if there is no copy. */
double kn_host_tensor_peak(const kn_host_tensor *copy);

typedef struct kn_op_check {
    kiln_queue *queue; /* Unless it is this call's turn, this is NULL, and the other fields are not set. */
    const char *op;
    kiln_status outcome;
    kn_host_tensor in[KN_CHECK_INPUTS]; /* The inputs as the op found them. */
    const char *role;
    kn_host_tensor out; /* The output that was fetched last. */
    /* Flushed denormals may move a result by this much. It starts as the least normal number of the arithmetic. */
    double flush_error;
} kn_op_check;

/* Call this once the op has its programs, so that a call that is not ready keeps its turn. An input may be NULL. */
void kn_op_check_begin(kn_op_check *check, kiln_queue *queue, const char *op, const kiln_tensor *const *inputs,
                       size_t count);

/* Takes the status of queueing the op, and copies an output. Returns false if there is nothing to compare. */
bool kn_op_check_fetch(kn_op_check *check, kiln_status status, const char *role, const kiln_tensor *out);

/* Allocates zeroed memory for the caller to free. If that fails, the check is skipped. */
void *kn_op_check_allocate(kn_op_check *check, uint64_t count, size_t size);

/* Gives the step between the outputs to compare, if each takes this many products. It is 1 unless that is too slow. */
size_t kn_op_check_step(const kn_op_check *check, uint64_t products);

/* Tells whether the output has this row-major index, and nothing has failed yet. */
static inline bool kn_op_check_goes_on(const kn_op_check *check, size_t index)
{
    return check->outcome == KILN_OK && index < kn_element_count(&check->out.tensor);
}

/* Compares one element of the output. */
void kn_op_check_value(kn_op_check *check, size_t index, kn_expected expected);

/* The same for an integer that is rounded from `value`, within `bound`. */
void kn_op_check_rounded(kn_op_check *check, size_t index, kn_expected expected);

/* Takes the status of queueing the op, and returns the op's. */
kiln_status kn_op_check_end(kn_op_check *check, kiln_status status);

#endif
