/* Checks of the tensors that an op is given. `op` and `role` name the op and the argument in messages.
 *
 * An op first runs its public check, which needs no buffers, and then holds the real tensors against what that gave. */
#ifndef KN_OPS_COMMON_TENSOR_H
#define KN_OPS_COMMON_TENSOR_H

#include "base/error.h"

#include <kiln/tensor.h>

#define KN_TYPE_COUNT KILN_F64

/* These make sets of types: one type, and the signed and the unsigned integers of a width. */
#define KN_TYPE_BIT(type) (1u << (type))
#define KN_INTEGERS_OF(bits) (KN_TYPE_BIT(KILN_I##bits) | KN_TYPE_BIT(KILN_U##bits))

typedef struct kn_shape_text {
    char text[22 * KILN_MAX_RANK + 3];
} kn_shape_text;

/* Gives text such as "[64, 10]". */
kn_shape_text kn_shape_of(const kiln_tensor *tensor);

static inline bool kn_is_float(kiln_type type)
{
    return type == KILN_F16 || type == KILN_F32 || type == KILN_F64;
}

static inline bool kn_is_unsigned(kiln_type type)
{
    return type == KILN_U8 || type == KILN_U16 || type == KILN_U32 || type == KILN_U64;
}

/* The next four functions need no buffer, and their device may be NULL. */

kiln_status kn_check_shape(const char *op, const char *role, const kiln_tensor *tensor);

/* Checks the shape and the type, and that the device has the type and could hold the view. */
kiln_status kn_check_description(const char *op, const char *role, const kiln_device_info *device,
                                 const kiln_tensor *tensor);

/* Sets `out` to a dense tensor, if that passes kn_check_description. */
kiln_status kn_describe_output(const char *op, const kiln_device_info *device, kiln_tensor *out, kiln_type type,
                               int rank, const int64_t *shape);

/* Checks an axis, and makes a negative one count from the start. */
kiln_status kn_check_axis(const char *op, int *axis, const kiln_tensor *tensor);

/* Gives NULL for a NULL queue, which kn_check_input then refuses. */
const kiln_device_info *kn_device_of(const kiln_queue *queue);

/* Checks that the queue is not NULL, and has not ended. */
kiln_status kn_check_queue(const char *op, const kiln_queue *queue);

/* Checks the description, and that the view stays within a buffer of the queue's context. */
kiln_status kn_check_input(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor);

/* Checks as for an input, and also that the tensor has the expected type and shape, and no two elements overlap. */
kiln_status kn_check_output(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                            const kiln_tensor *expected);

/* Checks an output whose f64 the kernels write as integers, so that the device need not have double. */
kiln_status kn_check_soft_output(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                                 const kiln_tensor *expected);

/* The remaining functions need tensors that have passed those checks. */

/* Refuses an output that shares memory with another tensor. */
kiln_status kn_check_apart(const char *op, const char *role, const kiln_tensor *out, const char *other_role,
                           const kiln_tensor *other);
bool kn_same_shape(const kiln_tensor *a, const kiln_tensor *b);

/* Tells whether each element of one view has the same bytes as that element of the other. */
bool kn_same_view(const kiln_tensor *a, const kiln_tensor *b);
/* Tells whether the elements lie side by side in row-major order. */
bool kn_is_dense(const kiln_tensor *tensor);
uint64_t kn_element_count(const kiln_tensor *tensor);

#endif
