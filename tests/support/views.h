/* Tensors in awkward layouts, in buffers that are poisoned all around them. */
#ifndef KILN_TEST_VIEWS_H
#define KILN_TEST_VIEWS_H

#include "support/variants.h"

typedef struct shape {
    int rank;
    int64_t extents[KILN_MAX_RANK];
} shape;

typedef enum layout {
    DENSE,
    SHIFTED,  /* The view is dense, from an odd offset. */
    PADDED,   /* Each innermost run is followed by a gap, and starts on a 16-byte boundary. */
    SCATTERED /* The axes are in any order, with gaps, and some are reversed. */
} layout;

enum {
    LAYOUT_COUNT = SCATTERED + 1
};

typedef struct view {
    kiln_tensor tensor;
    size_t count;
    char description[256];
} view;

size_t shape_count(shape of);

/* Describes a row-major host array, as the references take it. */
kiln_tensor dense_tensor(kiln_type type, shape of);

/* Gives a shape of a few thousand elements at most. */
shape random_shape(rng *random);

/* Gives a shape that broadcasts to `full`. */
shape random_part_of(rng *random, shape full);

layout random_layout(rng *random);

/* `values` are row-major. Without them the elements are poison too. */
view view_create(kiln_type type, shape of, layout kind, rng *random, const void *values);

/* Gives the elements, row-major, for the caller to free. Fails the test if any poison around them has changed. */
void *view_read(const view *from);

void view_destroy(view *ending);

/* Gives values from -scale to scale, for the caller to free. With `extremes`, about one in eight is NaN, infinite,
 * zero, huge or tiny. */
float *random_floats(rng *random, size_t count, double scale, bool extremes);

/* Each float must be within `relative` of the expected value, plus `absolute`, or be NaN where that is. */
void require_close(const float *got, const double *expected, size_t count, double relative, double absolute,
                   const char *description);

#endif
