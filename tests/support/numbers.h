/* Host arrays of every type, and which types a variant tests. */
#ifndef KILN_TEST_NUMBERS_H
#define KILN_TEST_NUMBERS_H

#include "support/variants.h"

#include "ops/common/reference.h"

/* These convert an array from doubles and to doubles. The caller frees the result. */
void *values_from(kiln_type type, const double *numbers, size_t count);
double *numbers_from(kiln_type type, const void *values, size_t count);

/* Gives values from -scale to scale, where the type has them. With `extremes`, about one in eight is NaN, infinite,
 * zero, or at or near an end of the type's range. No f32 or f64 value is a denormal. */
void *random_values(rng *random, kiln_type type, size_t count, double scale, bool extremes);

/* Each type costs a compile. So the device's own variants test every type that it has, and the other variants and the
 * small cases only f32 and one more, which changes with the variant. */
bool type_is_tested(kiln_type type);
kiln_type random_tested_type(rng *random);

#endif
