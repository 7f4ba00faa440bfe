/* Numbers as text, through the C library, with a decimal point whatever the application's locale. */
#ifndef KN_BASE_NUMBER_H
#define KN_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KN_NUMBER_BYTES = 40
};

typedef struct kn_number_text {
    char text[KN_NUMBER_BYTES];
} kn_number_text;

static inline bool kn_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads all of [text, end) as a decimal number, correctly rounded. Returns false for anything else, "nan" and "inf"
 * included. A number too large for a double gives an infinity. */
bool kn_parse_double(double *value, const char *text, const char *end);

/* Reads all of [text, end) as a decimal integer with an optional sign. Returns false for anything else. */
bool kn_parse_integer(int64_t *value, const char *text, const char *end);

/* Gives the text that "%.*g" writes in the C locale. */
kn_number_text kn_number_with_digits(double value, int digits);

/* Gives text that reads back as the same double, and is short if the value came from a short decimal. */
kn_number_text kn_number(double value);

kn_number_text kn_integer(uint64_t value);

#endif
