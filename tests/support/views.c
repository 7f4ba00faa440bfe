#include "support/views.h"

#include "ops/common/tensor.h"

#include <float.h>
#include <inttypes.h>

enum {
    POISON = 0xFF, /* These bytes are NaN as a float, and -1 as a count. */
    MARGIN = 8     /* A view has this many elements of poison before and after it. */
};

size_t shape_count(shape of)
{
    size_t count = 1;
    for (int axis = 0; axis < of.rank; axis++)
        count *= (size_t)of.extents[axis];
    return count;
}

kiln_tensor dense_tensor(kiln_type type, shape of)
{
    return kiln_tensor_dense(NULL, type, of.rank, of.extents);
}

shape random_shape(rng *random)
{
    shape made = {.rank = (int)rng_between(random, 0, rng_between(random, 0, 1) ? 3 : KILN_MAX_RANK)};
    static const int64_t longest[KILN_MAX_RANK + 1] = {1, 700, 70, 20, 8, 4, 3, 3, 3};
    for (int axis = 0; axis < made.rank; axis++)
        made.extents[axis] = rng_between(random, 1, longest[made.rank]);
    return made;
}

shape random_part_of(rng *random, shape full)
{
    shape part = {.rank = (int)rng_between(random, full.rank / 2, full.rank)};
    for (int distance = 1; distance <= part.rank; distance++)
        part.extents[part.rank - distance] = rng_between(random, 0, 3) ? full.extents[full.rank - distance] : 1;
    return part;
}

layout random_layout(rng *random)
{
    return (layout)rng_between(random, 0, LAYOUT_COUNT - 1);
}

/* Goes through a tensor's elements in row-major order. */
typedef struct cursor {
    int64_t place;
    int64_t index[KILN_MAX_RANK];
} cursor;

static void advance(cursor *at, const kiln_tensor *tensor)
{
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        at->place += tensor->strides[axis];
        if (++at->index[axis] < tensor->shape[axis])
            return;
        at->place -= tensor->shape[axis] * tensor->strides[axis];
        at->index[axis] = 0;
    }
}

/* With a constant size, memcpy is one move. As a call, which a sanitizer also intercepts, it would slow every test. */
static void copy_element(void *to, const void *from, size_t size)
{
    if (size == 1)
        memcpy(to, from, 1);
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 8);
}

/* Sets the offset and the strides, and gives the elements that the buffer needs. */
static size_t lay_out(kiln_tensor *tensor, layout kind, rng *random)
{
    int order[KILN_MAX_RANK] = {0};
    for (int i = 0; i < tensor->rank; i++) {
        int64_t swap = kind == SCATTERED ? rng_between(random, 0, i) : i;
        order[i] = order[swap];
        order[swap] = tensor->rank - 1 - i;
    }
    tensor->offset = MARGIN + (kind == SHIFTED ? 2 * rng_between(random, 0, 3) + 1 : 0);
    int64_t stride = kind == SCATTERED ? rng_between(random, 1, 2) : 1;
    for (int i = 0; i < tensor->rank; i++) {
        int64_t extent = KN_MAX(tensor->shape[order[i]], 1);
        bool reversed = kind == SCATTERED && rng_between(random, 0, 2) == 0;
        tensor->strides[order[i]] = reversed ? -stride : stride;
        tensor->offset += reversed ? (extent - 1) * stride : 0;
        stride = stride * extent + (kind == SCATTERED ? rng_between(random, 0, 1) : 0);
        if (kind == PADDED && i == 0)
            stride = stride / 4 * 4 + 4;
    }
    return (size_t)stride + 3 * (size_t)MARGIN;
}

view view_create(kiln_type type, shape of, layout kind, rng *random, const void *values)
{
    view made = {.tensor = dense_tensor(type, of), .count = shape_count(of)};
    size_t size = kiln_type_size(type);
    size_t bytes = lay_out(&made.tensor, kind, random) * size;
    char *contents = memset(test_alloc(bytes, 1), POISON, bytes);
    cursor at = {.place = made.tensor.offset};
    for (size_t i = 0; values && i < made.count; i++, advance(&at, &made.tensor))
        copy_element(contents + (size_t)at.place * size, (const char *)values + i * size, size);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = contents;
    assert_ok(kiln_buffer_create(context, &made.tensor.buffer, bytes, &params));
    free(contents);

    kiln_tensor strides = made.tensor;
    memcpy(strides.shape, strides.strides, sizeof strides.shape);
    snprintf(made.description, sizeof made.description, "shape %.100s, strides %.100s, offset %" PRId64,
             kn_shape_of(&made.tensor).text, kn_shape_of(&strides).text, made.tensor.offset);
    return made;
}

void *view_read(const view *from)
{
    size_t size = kiln_type_size(from->tensor.type);
    size_t bytes = (size_t)kiln_buffer_size(from->tensor.buffer);
    unsigned char *contents = test_alloc(bytes, 1);
    char *values = test_alloc(from->count, size);
    assert_ok(kiln_read(queue, contents, from->tensor.buffer, 0, bytes));
    unsigned char poison[sizeof(uint64_t)];
    memset(poison, POISON, sizeof poison);
    cursor next = {.place = from->tensor.offset};
    for (size_t i = 0; i < from->count; i++, advance(&next, &from->tensor)) {
        unsigned char *element = contents + (size_t)next.place * size;
        copy_element(values + i * size, element, size);
        copy_element(element, poison, size);
    }
    for (size_t at = 0; at < bytes; at++)
        require(contents[at] == POISON, "byte %zu, outside the view, was written (%s)", at, from->description);
    free(contents);
    return values;
}

void view_destroy(view *ending)
{
    kiln_buffer_destroy(&ending->tensor.buffer);
}

float *random_floats(rng *random, size_t count, double scale, bool extremes)
{
    static const float special[] = {NAN, INFINITY, -INFINITY, 0.0f, -0.0f, FLT_MAX, -FLT_MAX, FLT_MIN};
    float *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        uint64_t pick = rng_next(random) % (8 * KN_COUNT_OF(special));
        values[i] = extremes && pick < KN_COUNT_OF(special) ? special[pick] : (float)rng_uniform(random, -scale, scale);
    }
    return values;
}

void require_close(const float *got, const double *expected, size_t count, double relative, double absolute,
                   const char *description)
{
    for (size_t i = 0; i < count; i++) {
        double value = (double)got[i];
        bool close = value == expected[i] || fabs(value - expected[i]) <= relative * fabs(expected[i]) + absolute;
        require(isnan(expected[i]) ? isnan(value) : close, "element %zu is %.9g, not %.9g (%s)", i, value, expected[i],
                description);
    }
}
