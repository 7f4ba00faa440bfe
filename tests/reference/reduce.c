#include "reference/reduce.h"

#include "ops/tensor.h"

static size_t output_of(size_t index, shape of, const bool *is_reduced)
{
    size_t output = 0;
    size_t stride = 1;
    for (int axis = of.rank - 1; axis >= 0; index /= (size_t)of.extents[axis--]) {
        output += is_reduced[axis] ? 0 : index % (size_t)of.extents[axis] * stride;
        stride *= is_reduced[axis] ? 1 : (size_t)of.extents[axis];
    }
    return output;
}

/* Positive if element i beats element j, and 0 for a tie. */
static int compare(const void *in, kiln_type type, size_t i, size_t j, bool least)
{
    double a = number_at(type, in, i);
    double b = number_at(type, in, j);
    if (isnan(a) || isnan(b))
        return !isnan(b) - !isnan(a);
    int order = (a > b) - (a < b);
    /* Large integers of one sign may be equal as doubles. */
    if (order == 0 && !kn_is_float(type))
        order =
            (integer_at(type, in, i) > integer_at(type, in, j)) - (integer_at(type, in, i) < integer_at(type, in, j));
    return least ? -order : order;
}

void reference_reduce(reduced *outputs, const void *in, kiln_type type, shape of, const bool *is_reduced, bool least,
                      bool last_tie)
{
    size_t count = shape_count(of);
    for (size_t i = 0; i < count; i++) {
        reduced *output = &outputs[output_of(i, of, is_reduced)];
        double number = number_at(type, in, i);
        output->sum += (long double)number;
        output->magnitudes += (long double)fabs(number);
        output->integer_sum += integer_at(type, in, i);
        if (output->count == 0 || compare(in, type, i, output->best_at, least) > -(int)last_tie) {
            output->best_at = i;
            output->best_rank = (int64_t)output->count;
        }
        output->count++;
    }
}
