#include "base/number.h"

#include "os/os.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library reads and writes the decimal point of the application's locale, which may take several bytes. */
static kn_number_text locale_point(void)
{
    kn_number_text half;
    int size = snprintf(half.text, sizeof half.text, "%.1f", 0.5);
    kn_number_text point = {{0}};
    memcpy(point.text, half.text + 1, (size_t)size - 2);
    return point;
}

/* `copy` has room for the text and for KN_NUMBER_BYTES more. */
static bool parse_copy(double *value, char *copy, const char *text, size_t size)
{
    memcpy(copy, text, size);
    copy[size] = '\0';
    if (size == 0 || strspn(copy, "0123456789+-.eE") != size)
        return false;
    char *end = NULL;
    double parsed = kn_strtod(copy, &end);
    char *point = *end ? strchr(copy, '.') : NULL;
    if (point) {
        kn_number_text local = locale_point();
        memmove(point + strlen(local.text), point + 1, strlen(point));
        memcpy(point, local.text, strlen(local.text));
        parsed = kn_strtod(copy, &end);
    }
    if (!*end)
        *value = parsed;
    return !*end;
}

bool kn_parse_double(double *value, const char *text, const char *end)
{
    char small[4 * KN_NUMBER_BYTES];
    size_t size = (size_t)(end - text);
    char *copy = size + KN_NUMBER_BYTES <= sizeof small ? small : malloc(size + KN_NUMBER_BYTES);
    bool parsed = copy && parse_copy(value, copy, text, size);
    if (copy != small)
        free(copy);
    return parsed;
}

bool kn_parse_integer(int64_t *value, const char *text, const char *end)
{
    bool negative = text < end && *text == '-';
    text += negative || (text < end && *text == '+');
    if (text == end)
        return false;
    int64_t magnitude = 0;
    for (; text < end; text++) {
        if (!kn_is_digit(*text) || magnitude > (INT64_MAX - (*text - '0')) / 10)
            return false;
        magnitude = 10 * magnitude + (*text - '0');
    }
    *value = negative ? -magnitude : magnitude;
    return true;
}

kn_number_text kn_number_with_digits(double value, int digits)
{
    kn_number_text number;
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    /* In a finite number, whatever stands between two runs of digits, but for an exponent, is the decimal point. */
    char *point = number.text + strspn(number.text, "-0123456789");
    const char *fraction = point + strcspn(point, "0123456789");
    if (*fraction && *point != 'e') {
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return number;
}

kn_number_text kn_number(double value)
{
    kn_number_text number = kn_number_with_digits(value, DBL_DIG);
    double read = 0;
    bool is_exact = kn_parse_double(&read, number.text, number.text + strlen(number.text)) && read == value;
    return is_exact ? number : kn_number_with_digits(value, DBL_DECIMAL_DIG);
}

kn_number_text kn_integer(uint64_t value)
{
    kn_number_text number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return number;
}
