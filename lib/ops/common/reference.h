/* What the ops' references share. A reference computes an op on the host, in plain C and in double, and gives each
 * result with its error bound. The tests, the self-test and the finder all hold the device against it.
 *
 * A reference takes an operand as a tensor and a host array of the tensor's type. The tensor's strides index the array;
 * its buffer and its offset are ignored. */
#ifndef KN_OPS_COMMON_REFERENCE_H
#define KN_OPS_COMMON_REFERENCE_H

#include "base/arith.h"
#include "ops/common/tensor.h"

#include <math.h>

/* This has room for one element of any type. */
typedef union kn_element {
    uint64_t integer;
    uint16_t f16;
    float f32;
    double f64;
} kn_element;

double kn_half_to_double(uint16_t bits);

/* Gives an integer element, widened with its sign. */
uint64_t kn_integer_at(kiln_type type, const void *values, size_t index);

/* Gives an element of any type. The result is exact, but for integers beyond 2^53. */
static inline double kn_number_at(kiln_type type, const void *values, size_t index)
{
    if (type == KILN_F32)
        return (double)((const float *)values)[index];
    if (type == KILN_F64)
        return ((const double *)values)[index];
    if (type == KILN_F16)
        return kn_half_to_double(((const uint16_t *)values)[index]);
    uint64_t bits = kn_integer_at(type, values, index);
    return kn_is_unsigned(type) ? (double)bits : (double)(int64_t)bits;
}

/* Stores an integer, wrapped to the type. */
void kn_set_integer(kiln_type type, void *values, size_t index, uint64_t bits);

/* Rounds to nearest even for a float type. For an integer type it truncates and saturates, and NaN gives 0. */
void kn_set_number(kiln_type type, void *values, size_t index, double number);

/* Gives the value that kn_set_number would store. */
double kn_round_to(kiln_type type, double number);

/* Gives the offset of the position with this row-major index among some of the axes, which have a bit each. */
size_t kn_offset_along(const kiln_tensor *tensor, unsigned axes, size_t index);

/* Gives the largest relative error of one rounding in the type's arithmetic, which for f16 is that of f32. */
static inline double kn_roundoff(kiln_type type)
{
    return type == KILN_F64 ? 0x1p-53 : 0x1p-24;
}

/* A sum with twice the digits of a double, since f64 results are held against it too. Start from {0}. */
typedef struct kn_exact_sum {
    double high;
    double low;
} kn_exact_sum;

void kn_exact_add(kn_exact_sum *sum, double term);
double kn_exact_total(kn_exact_sum sum);

/* What an element of a result should be: `value` within `bound` for a float type, and otherwise `integer`, wrapped. */
typedef struct kn_expected {
    double value;
    double bound;
    uint64_t integer;
} kn_expected;

/* The nearest float always matches, and a NaN or an infinity only its like. For f16, the bound applies before the
 * result is rounded from f32. */
bool kn_is_close(kiln_type type, double got, kn_expected expected);

/* Applies kn_is_close to a float element, and demands equality of an integer. */
bool kn_element_matches(kiln_type type, const void *values, size_t index, kn_expected expected);

/* These give seeded input. Any `state` is a good seed. */
uint64_t kn_random_bits(uint64_t *state);
double kn_random_uniform(uint64_t *state, double low, double high);

#endif
