/* Elements of every type, on the host. */
#ifndef KILN_TEST_NUMBERS_H
#define KILN_TEST_NUMBERS_H

#include "support/variants.h"

/* Room for one element of any type. */
typedef union any_element {
    uint64_t integer;
    uint16_t f16;
    float f32;
    double f64;
} any_element;

/* Exact for floats, and for integers up to 2^53. */
double number_at(kiln_type type, const void *values, size_t index);

/* Rounds to nearest even for a float. For an integer it truncates and saturates, and NaN gives 0. */
void set_number(kiln_type type, void *values, size_t index, double number);

/* An integer's bits, widened with its sign; and the other way, wrapping. */
uint64_t integer_at(kiln_type type, const void *values, size_t index);
void set_integer(kiln_type type, void *values, size_t index, uint64_t bits);

/* The caller frees these. */
void *values_from(kiln_type type, const double *numbers, size_t count);
double *numbers_from(kiln_type type, const void *values, size_t count);

/* Values from -scale to scale, where the type has them. With `extremes`, about one in eight is NaN, infinite, zero, or
 * at or near an end of the type's range. None of f32 or f64 is a denormal. */
void *random_values(rng *random, kiln_type type, size_t count, double scale, bool extremes);

/* Each type costs a compile. So the device's own variants test every type that it has, and the other variants and the
 * small cases only f32 and one more, which changes with the variant. */
bool type_is_tested(kiln_type type);
kiln_type random_tested_type(rng *random);

#endif
