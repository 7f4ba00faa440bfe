/* Numbers as text, with a decimal point whatever the application's locale. */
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

/* Reads all of [text, end) as a decimal number, correctly rounded. False for anything else, "nan" and "inf" included.
 * A number too large for a double gives an infinity. */
bool kn_parse_double(double *value, const char *text, const char *end);

/* The same for the number that the text starts with. Gives its end, or NULL if there is none. */
const char *kn_read_double(double *value, const char *text, const char *end);

/* Reads all of [text, end) as a decimal integer with an optional sign. False for anything else, or on overflow. */
bool kn_parse_integer(int64_t *value, const char *text, const char *end);

/* As "%.*g" writes it in the C locale. */
kn_number_text kn_number_with_digits(double value, int digits);

/* Text that reads back as the same double, and is short if the value came from a short decimal. */
kn_number_text kn_number(double value);

kn_number_text kn_integer(uint64_t value);

/* The same three, for text in bulk. Each needs room for KN_NUMBER_BYTES, and gives the end of its text, with no NUL. */
char *kn_put_number_with_digits(char *to, double value, int digits);
char *kn_put_number(char *to, double value);
char *kn_put_integer(char *to, uint64_t value);

/* As "%g" ends a number: "e", a sign, and two digits or more. */
char *kn_put_exponent(char *to, int exponent);

#endif
