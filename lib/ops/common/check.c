#include "ops/common/check.h"

#include "base/number.h"

#include <kiln/verify.h>

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* A wrong driver is far off, so a bound that is a little too tight for some sound one must not accuse it. */
    BOUND_MARGIN = 4,
    MOST_PRODUCTS = 1 << 26, /* A reference takes some tenths of a second for these. */
    MOST_COPY_BYTES = 1 << 30
};

/* Copies the elements out of the bytes that they span, which start at the element `first` of the buffer. */
static void gather(const kn_host_tensor *to, const kiln_tensor *from, const char *span, int64_t first)
{
    size_t size = kiln_type_size(from->type);
    for (size_t i = 0, count = (size_t)kn_element_count(from); i < count; i++) {
        size_t at = (size_t)(from->offset - first) + kn_offset_along(from, ~0u, i);
        memcpy((char *)to->values + i * size, span + at * size, size);
    }
}

static kiln_status allocate(void **memory, uint64_t count, size_t size)
{
    if (kn_saturating_mul(count, size) > MOST_COPY_BYTES)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "a copy of %" PRIu64 " elements would take too much host memory", count);
    *memory = kn_allocate(count, size);
    return *memory ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

kiln_status kn_host_tensor_read(kn_host_tensor *copy, kiln_queue *queue, const kiln_tensor *from)
{
    *copy = (kn_host_tensor){0};
    if (!from)
        return KILN_OK;
    size_t size = kiln_type_size(from->type);
    uint64_t count = kn_element_count(from);
    copy->tensor = kiln_tensor_dense(NULL, from->type, from->rank, from->shape);
    KILN_TRY(allocate(&copy->values, count, size));
    if (count == 0)
        return KILN_OK;
    if (kn_is_dense(from))
        return kiln_verify_read(queue, copy->values, from->buffer, (uint64_t)from->offset * size, count * size);
    int64_t ends[2] = {from->offset, from->offset + 1};
    for (int axis = 0; axis < from->rank; axis++)
        ends[from->strides[axis] > 0] += from->strides[axis] * (from->shape[axis] - 1);
    void *span = NULL;
    KILN_TRY(allocate(&span, (uint64_t)(ends[1] - ends[0]), size));
    kiln_status status =
        kiln_verify_read(queue, span, from->buffer, (uint64_t)ends[0] * size, (uint64_t)(ends[1] - ends[0]) * size);
    if (status == KILN_OK)
        gather(copy, from, span, ends[0]);
    free(span);
    return status;
}

double kn_host_tensor_peak(const kn_host_tensor *copy)
{
    double peak = 0;
    for (size_t i = 0, count = copy->values ? (size_t)kn_element_count(&copy->tensor) : 0; i < count; i++) {
        double magnitude = fabs(kn_number_at(copy->tensor.type, copy->values, i));
        peak = isfinite(magnitude) ? KN_MAX(peak, magnitude) : peak;
    }
    return peak;
}

static void note(kn_op_check *check, kiln_status status)
{
    if (status != KILN_OK)
        check->outcome = KN_FAIL(status, "%s: %s", check->op, kiln_last_error());
}

void kn_op_check_begin(kn_op_check *check, kiln_queue *queue, const char *op, const kiln_tensor *const *inputs,
                       size_t count)
{
    check->queue = NULL;
    if (!kiln_verify_begin(queue, op))
        return;
    *check = (kn_op_check){.queue = queue, .op = op};
    for (size_t i = 0; i < count && check->outcome == KILN_OK; i++)
        note(check, kn_host_tensor_read(&check->in[i], queue, inputs[i]));
}

bool kn_op_check_fetch(kn_op_check *check, kiln_status status, const char *role, const kiln_tensor *out)
{
    if (!check->queue || check->outcome != KILN_OK || status != KILN_OK || !out)
        return false;
    free(check->out.values);
    check->role = role;
    check->flush_error = check->in[0].tensor.type == KILN_F64 && out->type == KILN_F64 ? DBL_MIN : (double)FLT_MIN;
    note(check, kn_host_tensor_read(&check->out, check->queue, out));
    return check->outcome == KILN_OK;
}

void *kn_op_check_allocate(kn_op_check *check, uint64_t count, size_t size)
{
    void *memory = NULL;
    note(check, allocate(&memory, count, size));
    return memory;
}

/* A step with no small factor meets every position in a tile, and a step that no extent shares every row and column. */
static bool spreads_well(size_t step, const kiln_tensor *out)
{
    for (int axis = 0; axis < out->rank; axis++)
        if (out->shape[axis] % (int64_t)step == 0)
            return false;
    return step % 2 != 0 && step % 3 != 0 && step % 5 != 0 && step % 7 != 0;
}

size_t kn_op_check_step(const kn_op_check *check, uint64_t products)
{
    uint64_t count = kn_element_count(&check->out.tensor);
    size_t step = (size_t)KN_MIN(kn_saturating_mul(count, products) / MOST_PRODUCTS + 1, count);
    while (step > 1 && !spreads_well(step, &check->out.tensor))
        step++;
    return KN_MAX(step, 1);
}

static void accuse(kn_op_check *check, size_t index, const char *got, const char *expected)
{
    check->outcome =
        KN_FAIL(KILN_ERR_MISMATCH, "%s: %s (%s %s) has %s at index %zu, where the host has %s, on %s", check->op,
                check->role, kiln_type_name(check->out.tensor.type), kn_shape_of(&check->out.tensor).text, got, index,
                expected, kn_device_of(check->queue)->name);
}

static kn_number_text text_of(kiln_type type, const void *values, size_t index)
{
    if (kn_is_float(type))
        return kn_number_with_digits(kn_number_at(type, values, index),
                                     type == KILN_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG);
    uint64_t bits = kn_integer_at(type, values, index);
    if (kn_is_unsigned(type))
        return kn_integer(bits);
    kn_number_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)bits);
    return result;
}

/* A bound is at least a rounding of the terms' magnitudes. If those are near the type's limit, a sum may overflow. */
static bool may_overflow(kiln_type type, double got, double bound)
{
    double most = type == KILN_F64 ? DBL_MAX : (double)FLT_MAX;
    return !isfinite(bound) || (!isfinite(got) && bound > kn_roundoff(type) * most / 2);
}

void kn_op_check_value(kn_op_check *check, size_t index, kn_expected expected)
{
    kiln_type type = check->out.tensor.type;
    const void *values = check->out.values;
    kn_element nearest = {0};
    if (kn_is_float(type) && may_overflow(type, kn_number_at(type, values, index), expected.bound))
        return;
    expected.bound = BOUND_MARGIN * expected.bound + check->flush_error;
    if (kn_element_matches(type, values, index, expected))
        return;
    if (kn_is_float(type))
        kn_set_number(type, &nearest, 0, expected.value);
    else
        kn_set_integer(type, &nearest, 0, expected.integer);
    accuse(check, index, text_of(type, values, index).text, text_of(type, &nearest, 0).text);
}

void kn_op_check_rounded(kn_op_check *check, size_t index, kn_expected expected)
{
    const double slack = 0.125; /* The op finds the value in floats, whose error is far less. */
    double got = kn_number_at(check->out.tensor.type, check->out.values, index);
    if (fabs(got - expected.value) > expected.bound + slack)
        accuse(check, index, kn_number(got).text, kn_number(nearbyint(expected.value)).text);
}

kiln_status kn_op_check_end(kn_op_check *check, kiln_status status)
{
    if (!check->queue)
        return status;
    for (size_t i = 0; i < KN_CHECK_INPUTS; i++)
        free(check->in[i].values);
    free(check->out.values);
    if (status == KILN_OK)
        return kiln_verify_end(check->queue, check->outcome);
    KN_KEEPING_MESSAGE(kiln_verify_end(check->queue, status));
    return status;
}
