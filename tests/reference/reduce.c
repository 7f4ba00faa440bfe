#include "reference/reduce.h"

#include "ops/common/tensor.h"

/* Moves the index to the next element, and gives that element's output. */
static size_t next_output(int64_t *index, shape of, const bool *is_reduced)
{
    for (int axis = of.rank - 1; axis >= 0 && ++index[axis] == of.extents[axis]; axis--)
        index[axis] = 0;
    int64_t output = 0;
    for (int axis = 0; axis < of.rank; axis++)
        output = is_reduced[axis] ? output : output * of.extents[axis] + index[axis];
    return (size_t)output;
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

static void add(reduced *output, const void *in, kiln_type type, size_t i)
{
    if (kn_is_float(type)) {
        output->sum += (long double)number_at(type, in, i);
        output->magnitudes += (long double)fabs(number_at(type, in, i));
    } else {
        output->integer_sum += integer_at(type, in, i);
    }
}

void reference_reduce(reduced *outputs, const void *in, kiln_type type, shape of, const bool *is_reduced,
                      kiln_reduction op, bool last_tie)
{
    bool least = op == KILN_REDUCE_MIN || op == KILN_REDUCE_ARGMIN;
    int64_t index[KILN_MAX_RANK] = {0};
    size_t count = shape_count(of);
    for (size_t i = 0, at = 0; i < count; i++, at = next_output(index, of, is_reduced)) {
        reduced *output = &outputs[at];
        if (op == KILN_REDUCE_SUM) {
            add(output, in, type, i);
        } else if (output->count == 0 || compare(in, type, i, output->best_at, least) > -(int)last_tie) {
            output->best_at = i;
            output->best_rank = (int64_t)output->count;
        }
        output->count++;
    }
}
