#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_DIGITS = 15,     /* an integer of this many digits is exact in a double */
    EXACT_POWER = 22,      /* and so is 10 to this power */
    DECIDING_DIGITS = 800, /* no tie between two doubles has more significant digits */
    EXPONENT_CAP = 1000000000
};

static const double powers_of_ten[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The integer that `digits` spell, times 10 to the `exponent`. */
typedef struct decimal {
    char digits[DECIDING_DIGITS + KN_NUMBER_BYTES];
    size_t count;
    uint64_t integer; /* meaningful up to EXACT_DIGITS */
    int64_t exponent;
} decimal;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_sign(const char **text, const char *end)
{
    bool negative = *text < end && **text == '-';
    if (negative || (*text < end && **text == '+'))
        ++*text;
    return negative;
}

static void add_digit(decimal *number, char digit)
{
    if (number->count == 0 && digit == '0')
        return;
    if (number->count < DECIDING_DIGITS) {
        number->digits[number->count++] = digit;
        number->integer = 10 * number->integer + (uint64_t)(digit - '0');
        return;
    }
    /* Past this point it matters only whether anything follows. */
    number->exponent++;
    if (digit != '0')
        number->digits[DECIDING_DIGITS - 1] = '1';
}

static bool take_mantissa(decimal *number, const char **text, const char *end)
{
    const char *at = *text;
    for (; at < end && is_digit(*at); at++)
        add_digit(number, *at);
    bool has_digits = at > *text;
    if (at < end && *at == '.') {
        for (at++; at < end && is_digit(*at); at++) {
            add_digit(number, *at);
            number->exponent--;
            has_digits = true;
        }
    }
    *text = at;
    return has_digits;
}

static bool take_exponent(decimal *number, const char *text, const char *end)
{
    if (text == end)
        return true;
    if (*text != 'e' && *text != 'E')
        return false;
    text++;
    bool negative = take_sign(&text, end);
    const char *first = text;
    int64_t exponent = 0;
    for (; text < end && is_digit(*text); text++)
        if (exponent < EXPONENT_CAP)
            exponent = 10 * exponent + (*text - '0');
    number->exponent += negative ? -exponent : exponent;
    return text == end && text > first;
}

static double to_double(decimal *number)
{
    if (number->count == 0)
        return 0;
    if (number->count <= EXACT_DIGITS && number->exponent >= -EXACT_POWER && number->exponent <= EXACT_POWER) {
        double integer = (double)number->integer;
        return number->exponent < 0 ? integer / powers_of_ten[-number->exponent]
                                    : integer * powers_of_ten[number->exponent];
    }
    /* With no decimal point in it, the text means the same to strtod in every locale. */
    snprintf(number->digits + number->count, KN_NUMBER_BYTES, "e%" PRId64, number->exponent);
    return strtod(number->digits, NULL);
}

bool kn_parse_double(double *value, const char *text, const char *end)
{
    decimal number;
    number.count = 0;
    number.integer = 0;
    number.exponent = 0;
    bool negative = take_sign(&text, end);
    if (!take_mantissa(&number, &text, end) || !take_exponent(&number, text, end))
        return false;
    *value = negative ? -to_double(&number) : to_double(&number);
    return true;
}

bool kn_parse_integer(int64_t *value, const char *text, const char *end)
{
    bool negative = take_sign(&text, end);
    if (text == end)
        return false;
    int64_t magnitude = 0;
    for (; text < end; text++) {
        if (!is_digit(*text) || magnitude > (INT64_MAX - (*text - '0')) / 10)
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
    if (!isfinite(value))
        return number;
    /* The locale's decimal point, of one byte or several, is whatever follows the first run of digits. */
    char *point = number.text + strspn(number.text, "-0123456789");
    if (*point != '\0' && *point != 'e' && *point != '.') {
        const char *fraction = point + strcspn(point, "0123456789");
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return number;
}

kn_number_text kn_number(double value)
{
    kn_number_text number = kn_number_with_digits(value, EXACT_DIGITS);
    double read_back = 0;
    if (kn_parse_double(&read_back, number.text, number.text + strlen(number.text)) && read_back == value)
        return number;
    return kn_number_with_digits(value, 17);
}
