/* The numbers of LIBSVM's files. These functions give the results of base/number.h, several times as fast: with the C
 * library, writing a model can take about as long as training it (see docs/performance.md). They leave
 * the rare hard cases to the C library. All other text uses base/number.h. */
#ifndef KN_BASE_LIBSVM_NUMBER_H
#define KN_BASE_LIBSVM_NUMBER_H

#include "base/number.h"

/* Reads the number that [text, end) starts with. Returns the end of that number, or NULL if there is none. */
const char *kn_read_double(double *value, const char *text, const char *end);

/* Each needs room for KN_NUMBER_BYTES, and returns the end of its text, which has no closing NUL. */
char *kn_put_number_with_digits(char *to, double value, int digits);
char *kn_put_number(char *to, double value);
char *kn_put_integer(char *to, uint64_t value);

#endif
