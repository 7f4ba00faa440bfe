/* Reductions. ops.h has the rules that hold for every op. */
#ifndef KILN_REDUCE_H
#define KILN_REDUCE_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_reduction {
    KILN_REDUCE_MAX = 1, /* this and the next keep the type, and give NaN if any element is NaN */
    KILN_REDUCE_MIN = 2,
    /* Of integers it is u64 or i64, by their sign, and wraps. Of floats it keeps the type, and is compensated: the
     * error does not grow with the count. Of no elements it is 0. */
    KILN_REDUCE_SUM = 3,
    /* These give an i64 index: along the one axis, or for all axes in row-major order. NaN beats every number. */
    KILN_REDUCE_ARGMAX = 4,
    KILN_REDUCE_ARGMIN = 5
} kiln_reduction;

typedef struct kiln_reduce_params {
    size_t size;
    const int *axes;   /* each counts from the end if negative; NULL means all */
    size_t axis_count; /* with `axes` set, 0 reduces over none */
    bool keep_axes;    /* the reduced axes stay in the output's shape, with an extent of 1 */
    bool last_tie;     /* for an index: of equal elements the last wins, not the first */
    bool reserved[6];
} kiln_reduce_params;

#define KILN_REDUCE_PARAMS_INIT                            \
    {                                                      \
        sizeof(kiln_reduce_params), NULL, 0, false, false, \
        {                                                  \
            false                                          \
        }                                                  \
    }

/* `in` may have any type. Only a sum can be taken over an empty axis. */
KILN_API kiln_status kiln_reduce(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, kiln_reduction op,
                                 const kiln_reduce_params *params);
KILN_API kiln_status kiln_reduce_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                       kiln_reduction op, const kiln_reduce_params *params);

#ifdef __cplusplus
}
#endif

#endif
