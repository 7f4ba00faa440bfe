#include "ops/reduce/reference.h"

/* The elements that make one output. */
typedef struct operand {
    const kiln_tensor *tensor;
    const void *values;
    unsigned axes;
    size_t first;
    size_t count;
} operand;

static size_t offset_of(const operand *in, size_t index)
{
    return in->first + kn_offset_along(in->tensor, in->axes, index);
}

/* A sum of floats has the bound of pairwise summation. */
static kn_expected sum_of(const operand *in)
{
    kiln_type type = in->tensor->type;
    kn_exact_sum sum = {0};
    double magnitudes = 0;
    uint64_t integer = 0;
    for (size_t i = 0; i < in->count; i++) {
        if (kn_is_float(type)) {
            double term = kn_number_at(type, in->values, offset_of(in, i));
            kn_exact_add(&sum, term);
            magnitudes += fabs(term);
        } else {
            integer += kn_integer_at(type, in->values, offset_of(in, i));
        }
    }
    return (kn_expected){kn_exact_total(sum), kn_log2_up(in->count) * kn_roundoff(type) * magnitudes, integer};
}

static kn_expected element_at(const operand *in, size_t index)
{
    kiln_type type = in->tensor->type;
    size_t offset = offset_of(in, index);
    return (kn_expected){.value = kn_number_at(type, in->values, offset),
                         .integer = kn_is_float(type) ? 0 : kn_integer_at(type, in->values, offset)};
}

/* The result is positive if `a` beats `b`, and 0 for a tie. */
static int compare(kn_expected a, kn_expected b, bool least)
{
    if (isnan(a.value) || isnan(b.value))
        return !isnan(b.value) - !isnan(a.value);
    /* Large integers of one sign may be equal as doubles. */
    bool greater = a.value == b.value ? a.integer > b.integer : a.value > b.value;
    return a.value == b.value && a.integer == b.integer ? 0 : greater == least ? -1 : 1;
}

kn_expected kn_reduce_reference(size_t index, const kiln_tensor *in, const void *values, unsigned axes,
                                kiln_reduction op, bool last_tie)
{
    operand row = {in, values, axes, kn_offset_along(in, ~axes, index), 1};
    for (int axis = 0; axis < in->rank; axis++)
        row.count *= axes >> axis & 1 ? (size_t)in->shape[axis] : 1;
    if (op == KILN_REDUCE_SUM)
        return sum_of(&row);
    kn_expected best = element_at(&row, 0);
    size_t best_index = 0;
    for (size_t i = 1; i < row.count; i++) {
        kn_expected next = element_at(&row, i);
        if (compare(next, best, op == KILN_REDUCE_MIN || op == KILN_REDUCE_ARGMIN) > -(int)last_tie) {
            best = next;
            best_index = i;
        }
    }
    return op >= KILN_REDUCE_ARGMAX ? (kn_expected){.integer = best_index} : best;
}
