#include "ops/common/tensor.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_OVERLAP_TRIES = 4096 /* After this many tries, two views are taken to overlap. */
};

/* The bytes from a view's first element to the end of its last. */
typedef struct span {
    uint64_t first;
    uint64_t end;
} span;

kiln_tensor kiln_tensor_dense(kiln_buffer *buffer, kiln_type type, int rank, const int64_t *shape)
{
    kiln_tensor tensor = {.buffer = buffer, .type = type, .rank = shape || rank == 0 ? rank : -1};
    uint64_t stride = 1;
    for (int axis = tensor.rank <= KILN_MAX_RANK ? tensor.rank - 1 : -1; shape && axis >= 0; axis--) {
        tensor.shape[axis] = shape[axis];
        tensor.strides[axis] = (int64_t)KN_MIN(stride, (uint64_t)INT64_MAX);
        stride = kn_saturating_mul(stride, kn_magnitude(shape[axis]));
    }
    return tensor;
}

kiln_status kiln_tensor_create(kiln_context *context, kiln_tensor *tensor, kiln_type type, int rank,
                               const int64_t *shape, const void *contents)
{
    KN_REQUIRE("create tensor", tensor);
    *tensor = kiln_tensor_dense(NULL, type, rank, shape);
    KILN_TRY(kn_check_shape("create tensor", "the tensor", tensor));
    if (kiln_type_size(type) == 0)
        return KN_INVALID("create tensor: type %d is not a kiln_type", (int)type);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = contents;
    return kiln_buffer_create(context, &tensor->buffer,
                              kn_saturating_mul(kn_element_count(tensor), kiln_type_size(type)), &params);
}

void kiln_tensor_destroy(kiln_tensor *tensor)
{
    if (tensor)
        kiln_buffer_destroy(&tensor->buffer);
}

kn_shape_text kn_shape_of(const kiln_tensor *tensor)
{
    kn_shape_text shape = {"["};
    size_t length = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%" PRId64, axis ? ", " : "",
                                   tensor->shape[axis]);
    shape.text[length] = ']';
    return shape;
}

uint64_t kn_element_count(const kiln_tensor *tensor)
{
    uint64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count = kn_saturating_mul(count, (uint64_t)tensor->shape[axis]);
    return count;
}

kiln_status kn_check_shape(const char *op, const char *role, const kiln_tensor *tensor)
{
    if (!tensor)
        return KN_INVALID("%s: %s is NULL", op, role);
    if (tensor->rank < 0 || tensor->rank > KILN_MAX_RANK)
        return KN_INVALID("%s: %s has rank %d; it must be 0 to %d", op, role, tensor->rank, KILN_MAX_RANK);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] < 0)
            return KN_INVALID("%s: %s has shape %s, with a negative extent", op, role, kn_shape_of(tensor).text);
    if (kn_element_count(tensor) > INT64_MAX)
        return KN_INVALID("%s: %s has shape %s, with 2^63 elements or more", op, role, kn_shape_of(tensor).text);
    return KILN_OK;
}

/* The view must not be empty. This fails if the view reaches below zero or overflows. */
static bool find_span(span *bytes, const kiln_tensor *tensor)
{
    uint64_t before = 0;
    uint64_t after = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        uint64_t *side = tensor->strides[axis] < 0 ? &before : &after;
        uint64_t reach = kn_saturating_mul(kn_magnitude(tensor->strides[axis]), (uint64_t)tensor->shape[axis] - 1);
        if (!kn_checked_add(side, *side, reach))
            return false;
    }
    uint64_t offset = (uint64_t)tensor->offset;
    size_t size = kiln_type_size(tensor->type);
    return tensor->offset >= 0 && before <= offset && kn_checked_add(&after, after, offset) &&
           kn_checked_mul(&bytes->end, after, size) && kn_checked_mul(&bytes->first, offset - before, size);
}

/* Gives the bytes from the first element to the end of the last, wherever the view starts. */
static uint64_t reach_in_bytes(const kiln_tensor *tensor)
{
    uint64_t elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!kn_checked_add(&elements, elements,
                            kn_saturating_mul(kn_magnitude(tensor->strides[axis]), (uint64_t)tensor->shape[axis] - 1)))
            return UINT64_MAX;
    return kn_saturating_mul(elements, kiln_type_size(tensor->type));
}

kiln_status kn_check_description(const char *op, const char *role, const kiln_device_info *device,
                                 const kiln_tensor *tensor)
{
    KILN_TRY(kn_check_shape(op, role, tensor));
    if (kiln_type_size(tensor->type) == 0)
        return KN_INVALID("%s: %s has type %d, which is not a kiln_type", op, role, (int)tensor->type);
    if (device && tensor->type == KILN_F64 && !device->has_double)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %s is f64, and %s has no double precision", op, role, device->name);
    /* A tensor that has a buffer is checked against that buffer instead. */
    uint64_t bytes = kn_element_count(tensor) == 0 || tensor->buffer ? 0 : reach_in_bytes(tensor);
    if (device && bytes > device->max_buffer_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s: %s, with shape %s, takes %" PRIu64 " bytes, over the limit of %" PRIu64 " on %s", op, role,
                       kn_shape_of(tensor).text, bytes, device->max_buffer_bytes, device->name);
    return KILN_OK;
}

kiln_status kn_describe_output(const char *op, const kiln_device_info *device, kiln_tensor *out, kiln_type type,
                               int rank, const int64_t *shape)
{
    KN_REQUIRE(op, out);
    kiln_tensor dense = kiln_tensor_dense(NULL, type, rank, shape);
    KILN_TRY(kn_check_description(op, "the output", device, &dense));
    *out = dense;
    return KILN_OK;
}

kiln_status kn_check_axis(const char *op, int *axis, const kiln_tensor *tensor)
{
    if (*axis < -tensor->rank || *axis >= tensor->rank)
        return KN_INVALID("%s: axis %d is out of range for shape %s", op, *axis, kn_shape_of(tensor).text);
    *axis += *axis < 0 ? tensor->rank : 0;
    return KILN_OK;
}

const kiln_device_info *kn_device_of(const kiln_queue *queue)
{
    return kiln_context_device(kiln_queue_context(queue));
}

kiln_status kn_check_queue(const char *op, const kiln_queue *queue)
{
    KN_REQUIRE(op, queue);
    return kiln_queue_context(queue) ? KILN_OK
                                     : KN_INVALID("%s: the queue has been destroyed, or its context closed", op);
}

/* The tensor must not be empty. */
static kiln_status check_span(const char *op, const char *role, span *bytes, const kiln_tensor *tensor)
{
    if (!find_span(bytes, tensor) || bytes->end > kiln_buffer_size(tensor->buffer))
        return KN_INVALID("%s: %s, with shape %s at offset %" PRId64 ", reaches outside its buffer of %" PRIu64
                          " bytes",
                          op, role, kn_shape_of(tensor).text, tensor->offset, kiln_buffer_size(tensor->buffer));
    return KILN_OK;
}

kiln_status kn_check_input(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor)
{
    KILN_TRY(kn_check_queue(op, queue));
    KILN_TRY(kn_check_description(op, role, kn_device_of(queue), tensor));
    if (kn_element_count(tensor) == 0)
        return KILN_OK;
    if (kiln_buffer_context(tensor->buffer) != kiln_queue_context(queue))
        return KN_INVALID("%s: %s has %s", op, role,
                          !tensor->buffer                       ? "no buffer"
                          : kiln_buffer_context(tensor->buffer) ? "a buffer of another context"
                                                                : "a buffer that has been destroyed");
    return check_span(op, role, &(span){0}, tensor);
}

static kiln_status create_view(kiln_tensor *view, const kiln_tensor *tensor)
{
    static const char op[] = "create view";
    KILN_TRY(kn_check_description(op, "the tensor", NULL, tensor));
    const kiln_device_info *device = kiln_context_device(kiln_buffer_context(tensor->buffer));
    if (!device)
        return KN_INVALID("%s: the tensor has %s", op,
                          tensor->buffer ? "a buffer that has been destroyed" : "no buffer");
    bool is_empty = kn_element_count(tensor) == 0;
    span bytes = {0};
    if (!is_empty)
        KILN_TRY(check_span(op, "the tensor", &bytes, tensor));
    uint64_t start = bytes.first - bytes.first % device->buffer_alignment;
    *view = *tensor;
    view->offset = is_empty ? 0 : tensor->offset - (int64_t)(start / kiln_type_size(tensor->type));
    return kiln_buffer_create_view(tensor->buffer, &view->buffer, start, bytes.end - start);
}

kiln_status kiln_tensor_create_view(kiln_tensor *view, const kiln_tensor *tensor)
{
    KN_REQUIRE("create view", view);
    kiln_tensor made = {0};
    kiln_status status = create_view(&made, tensor);
    *view = made;
    return status;
}

/* The elements are distinct if each axis steps over all that the axes with smaller strides cover. */
static bool elements_are_distinct(const kiln_tensor *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++) {
        uint64_t stride = kn_magnitude(tensor->strides[axis]);
        uint64_t covered = 0;
        for (int other = 0; other < tensor->rank; other++)
            if (other != axis && kn_magnitude(tensor->strides[other]) <= stride)
                covered += kn_magnitude(tensor->strides[other]) * ((uint64_t)tensor->shape[other] - 1);
        if (tensor->shape[axis] > 1 && stride <= covered)
            return false;
    }
    return true;
}

kiln_status kn_check_output(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                            const kiln_tensor *expected)
{
    KILN_TRY(kn_check_input(op, role, queue, tensor));
    if (tensor->type != expected->type || !kn_same_shape(tensor, expected))
        return KN_INVALID("%s: %s is %s %s; it must be %s %s", op, role, kiln_type_name(tensor->type),
                          kn_shape_of(tensor).text, kiln_type_name(expected->type), kn_shape_of(expected).text);
    if (kn_element_count(tensor) > 0 && !elements_are_distinct(tensor))
        return KN_INVALID("%s: %s, with shape %s, has strides by which its elements overlap", op, role,
                          kn_shape_of(tensor).text);
    return KILN_OK;
}

/* Tells whether some steps along the axes, forwards or back, cover `distance` from an element of `a` to one of `b`. The
 * two have the same strides. It takes the largest stride first, and tries only the steps that leave the remaining
 * distance within reach of the other axes. */
/* NOLINTNEXTLINE(misc-no-recursion): at most as deep as the rank */
static bool can_meet(const kiln_tensor *a, const kiln_tensor *b, unsigned axes_left, int64_t distance, unsigned *tries)
{
    int widest = -1;
    int64_t slack = 0;
    for (int axis = 0; axis < a->rank; axis++) {
        if (!(axes_left >> axis & 1))
            continue;
        slack += (int64_t)kn_magnitude(a->strides[axis]) * (KN_MAX(a->shape[axis], b->shape[axis]) - 1);
        widest = widest < 0 || kn_magnitude(a->strides[axis]) > kn_magnitude(a->strides[widest]) ? axis : widest;
    }
    if (widest < 0 || a->strides[widest] == 0)
        return distance == 0;
    int64_t stride = (int64_t)kn_magnitude(a->strides[widest]);
    slack -= stride * (KN_MAX(a->shape[widest], b->shape[widest]) - 1);
    int64_t most = (a->strides[widest] > 0 ? a : b)->shape[widest] - 1;
    int64_t least = 1 - (a->strides[widest] > 0 ? b : a)->shape[widest];
    for (int64_t steps = KN_MAX(least, (distance - slack) / stride); steps <= KN_MIN(most, (distance + slack) / stride);
         steps++)
        if (++*tries > MOST_OVERLAP_TRIES ||
            can_meet(a, b, axes_left & ~(1u << widest), distance - steps * stride, tries))
            return true;
    return false;
}

/* Tells whether two views interleave without meeting, as the left and the right half of a matrix do, or two channels of
 * an image. The buffer of `b` starts `shift` bytes after that of `a`. */
static bool interleave(const kiln_tensor *a, const kiln_tensor *b, int64_t shift)
{
    int64_t size = (int64_t)kiln_type_size(a->type);
    bool alike = size == (int64_t)kiln_type_size(b->type) && shift % size == 0 && a->rank == b->rank;
    unsigned axes = 0;
    for (int axis = 0; alike && axis < a->rank; axis++) {
        bool counts = a->shape[axis] > 1 || b->shape[axis] > 1;
        alike = !counts || a->strides[axis] == b->strides[axis];
        axes |= (unsigned)counts << axis;
    }
    unsigned tries = 0;
    return alike && !can_meet(a, b, axes, b->offset + shift / size - a->offset, &tries);
}

kiln_status kn_check_soft_output(const char *op, const char *role, const kiln_queue *queue, const kiln_tensor *tensor,
                                 const kiln_tensor *expected)
{
    KILN_TRY(kn_check_shape(op, role, tensor));
    if (tensor->type != expected->type || !kn_same_shape(tensor, expected))
        return KN_INVALID("%s: %s is %s %s; it must be %s %s", op, role, kiln_type_name(tensor->type),
                          kn_shape_of(tensor).text, kiln_type_name(expected->type), kn_shape_of(expected).text);
    kiln_tensor stored = *tensor;
    stored.type = stored.type == KILN_F64 ? KILN_I64 : stored.type;
    return kn_check_output(op, role, queue, &stored, &stored);
}

/* `shift` starts at 0, and gets the bytes by which the buffer of `b` starts after that of `a`. */
static bool share_memory(const kiln_tensor *a, const kiln_tensor *b, int64_t *shift)
{
    return a->buffer == b->buffer || kiln_buffer_shares_memory(a->buffer, shift, b->buffer);
}

kiln_status kn_check_apart(const char *op, const char *role, const kiln_tensor *out, const char *other_role,
                           const kiln_tensor *other)
{
    span a;
    span b;
    int64_t shift = 0;
    if (!share_memory(out, other, &shift) || kn_element_count(out) == 0 || kn_element_count(other) == 0)
        return KILN_OK;
    if (find_span(&a, out) && find_span(&b, other) && (int64_t)a.first < (int64_t)b.end + shift &&
        (int64_t)b.first + shift < (int64_t)a.end && !interleave(out, other, shift))
        return KN_INVALID("%s: %s, at bytes %" PRIu64 " to %" PRIu64 ", overlaps %s, at %" PRIu64 " to %" PRIu64, op,
                          role, a.first, a.end, other_role, b.first, b.end);
    return KILN_OK;
}

bool kn_same_shape(const kiln_tensor *a, const kiln_tensor *b)
{
    bool same = a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->shape[axis] == b->shape[axis];
    return same;
}

bool kn_is_dense(const kiln_tensor *tensor)
{
    const kiln_tensor dense = kiln_tensor_dense(NULL, tensor->type, tensor->rank, tensor->shape);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != dense.strides[axis])
            return false;
    return true;
}

bool kn_same_view(const kiln_tensor *a, const kiln_tensor *b)
{
    int64_t shift = 0;
    uint64_t size = kiln_type_size(a->type);
    bool same = share_memory(a, b, &shift) && size == kiln_type_size(b->type) &&
                (uint64_t)a->offset * size == (uint64_t)b->offset * size + (uint64_t)shift && kn_same_shape(a, b);
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->shape[axis] == 1 || a->strides[axis] == b->strides[axis];
    return same;
}
