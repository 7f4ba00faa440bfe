#include "ops/softmax/reference.h"

/* The elements of a row are at `first`, and then every `step` before `end`. */
typedef struct row {
    kiln_type type;
    size_t first;
    size_t step;
    size_t end;
} row;

static kn_expected within_bound(kiln_type type, double value, double scale)
{
    return (kn_expected){.value = value, .bound = type == KILN_F64 ? 1e-13 * scale + 1e-307 : 1e-5 * scale + 1e-37};
}

static void softmax_row(kn_expected *out, row in, const void *values, unsigned flags)
{
    double maximum = -HUGE_VAL;
    bool masked = flags & KILN_SOFTMAX_MASKED_ROWS_ZERO;
    for (size_t i = in.first; i < in.end; i += in.step) {
        maximum = fmax(maximum, kn_number_at(in.type, values, i));
        masked = masked && kn_number_at(in.type, values, i) == -HUGE_VAL;
    }
    kn_exact_sum sum = {0};
    for (size_t i = in.first; i < in.end; i += in.step) {
        /* The difference's rounding error e would show in an f64 result, and exp(d + e) is exp(d) (1 + e). */
        kn_exact_sum difference = {kn_number_at(in.type, values, i), 0};
        kn_exact_add(&difference, -maximum);
        double term = exp(difference.high);
        out[i].value = term > 0 ? term * (1 + difference.low) : term;
        kn_exact_add(&sum, out[i].value);
    }
    double total = kn_exact_total(sum);
    double log_total = log(total);
    for (size_t i = in.first; i < in.end; i += in.step) {
        double y = masked ? 0 : out[i].value / total;
        double log_y = masked ? -HUGE_VAL : kn_number_at(in.type, values, i) - maximum - log_total;
        out[i] =
            flags & KILN_SOFTMAX_LOG ? within_bound(in.type, log_y, fmax(fabs(log_y), 1)) : within_bound(in.type, y, y);
    }
}

static void gradient_row(kn_expected *out, row in, const void *ys, const void *dys, bool logarithmic)
{
    kn_exact_sum sum = {0};
    double magnitudes = 0;
    for (size_t i = in.first; i < in.end; i += in.step) {
        double term = kn_number_at(in.type, dys, i) * (logarithmic ? 1 : kn_number_at(in.type, ys, i));
        kn_exact_add(&sum, term);
        magnitudes += fabs(term);
    }
    double total = kn_exact_total(sum);
    for (size_t i = in.first; i < in.end; i += in.step) {
        double y = kn_number_at(in.type, ys, i);
        double dy = kn_number_at(in.type, dys, i);
        out[i] = logarithmic ? within_bound(in.type, dy - exp(y) * total, fabs(dy) + exp(y) * magnitudes)
                             : within_bound(in.type, y * (dy - total), fabs(y) * (fabs(dy) + magnitudes));
    }
}

void kn_softmax_reference(kn_expected *out, const kiln_tensor *in, const void *values, const void *dy, int axis,
                          unsigned flags)
{
    size_t length = (size_t)in->shape[axis];
    size_t step = (size_t)in->strides[axis];
    size_t rows = length ? (size_t)kn_element_count(in) / length : 0;
    for (size_t i = 0; i < rows; i++) {
        size_t first = kn_offset_along(in, ~(1u << axis), i);
        const row elements = {in->type, first, step, first + length * step};
        if (dy)
            gradient_row(out, elements, values, dy, flags & KILN_SOFTMAX_LOG);
        else
            softmax_row(out, elements, values, flags);
    }
}
