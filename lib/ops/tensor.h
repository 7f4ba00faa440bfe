/* Checking the tensors that an op is given. `role` is the argument's name, for messages. */
#ifndef KN_OPS_TENSOR_H
#define KN_OPS_TENSOR_H

#include "base/error.h"

#include <kiln/tensor.h>

typedef struct kn_shape_text {
    char text[22 * KILN_MAX_RANK + 3];
} kn_shape_text;

/* Such as "[64, 10]". */
kn_shape_text kn_shape_of(const kiln_tensor *tensor);

/* The rank and the extents; it needs no buffer. */
kiln_status kn_check_shape(const char *op, const char *role, const kiln_tensor *tensor);

/* The shape and the type, and that the view stays within a buffer of the queue's context. */
kiln_status kn_check_input(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                           kiln_type type);

/* The same, and that no two elements share a place. */
kiln_status kn_check_output(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                            kiln_type type);

/* These need tensors that have passed the checks above. */

kiln_status kn_check_apart(const char *op, const char *role, const kiln_tensor *out, const char *other_role,
                           const kiln_tensor *other);
bool kn_same_shape(const kiln_tensor *a, const kiln_tensor *b);
bool kn_same_view(const kiln_tensor *a, const kiln_tensor *b);
uint64_t kn_element_count(const kiln_tensor *tensor);

#endif
