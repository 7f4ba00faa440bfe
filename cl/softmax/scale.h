/* The ends of the computation, where the special values are settled. */
#include "softmax/layout.h"

/* What to subtract before exp. Values that are all -inf then sum to 0, not NaN, so that a part of a row can be. */
INLINE float shift_for(float top)
{
    return top == -INFINITY ? 0.0f : top;
}

/* A NaN in the row, or +inf, has already made the sum NaN. */
INLINE float scale_for(float sum, uint masked_rows_zero)
{
    if (sum == 0)
        return masked_rows_zero ? 0.0f : NAN;
    return 1.0f / sum;
}
