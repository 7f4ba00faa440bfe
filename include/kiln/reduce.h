/* Reductions. ops.h has the rules that hold for every op. */
#ifndef KILN_REDUCE_H
#define KILN_REDUCE_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_reduction {
    KILN_REDUCE_MAX = 1, /* MAX and MIN keep the type, and give NaN if any element is NaN. */
    KILN_REDUCE_MIN = 2,
    /* A sum of integers is u64 or i64, by their sign, and wraps. A sum of floats keeps the type, and is compensated, so
     * its error does not grow with the count. A sum of no elements is 0. */
    KILN_REDUCE_SUM = 3,
    /* ARGMAX and ARGMIN give an i64 index, along one axis or over all in row-major order. NaN beats every number. */
    KILN_REDUCE_ARGMAX = 4,
    KILN_REDUCE_ARGMIN = 5
} kiln_reduction;

typedef struct kiln_reduce_params {
    size_t size;
    const int *axes;   /* A negative axis counts from the end. NULL, the default, reduces all axes. */
    size_t axis_count; /* If `axes` is set, a count of 0 reduces no axis. */
    bool keep_axes;    /* If set, the reduced axes stay in the output's shape, with an extent of 1. */
    bool last_tie;     /* If set, ARGMAX and ARGMIN give the last of equal elements, not the first. */
    bool reserved[6];
} kiln_reduce_params;

#define KILN_REDUCE_PARAMS_INIT                                                                             \
    {                                                                                                       \
        KILN_FIELD_(size, sizeof(kiln_reduce_params)), KILN_FIELD_(axes, NULL), KILN_FIELD_(axis_count, 0), \
            KILN_FIELD_(keep_axes, false), KILN_FIELD_(last_tie, false), KILN_FIELD_(reserved, {false})     \
    }
KILN_API size_t kiln_reduce_params_init(kiln_reduce_params *params, size_t size);

/* Reduces `in`, which may have any type. Only a sum can be taken over an empty axis. */
KILN_API kiln_status kiln_reduce(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, kiln_reduction op,
                                 const kiln_reduce_params *params);
KILN_API kiln_status kiln_reduce_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                       kiln_reduction op, const kiln_reduce_params *params);

#ifdef __cplusplus
}
#endif

#endif
