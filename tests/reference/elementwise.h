/* The elementwise ops in plain C, an element at a time. */
#ifndef KILN_TEST_REFERENCE_ELEMENTWISE_H
#define KILN_TEST_REFERENCE_ELEMENTWISE_H

#include "support/numbers.h"
#include "support/views.h"

shape reference_broadcast(shape a, shape b);

/* Of the input's element that goes into this one of the output; both are row-major. */
size_t reference_broadcast_index(size_t index, shape out, shape in);

/* Each pointer is to one element. */
void reference_elementwise(void *out, const void *a, const void *b, kiln_type type, kiln_elementwise_op op);
void reference_convert(void *out, kiln_type to, const void *in, kiln_type from);

#endif
