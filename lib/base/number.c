#include "base/number.h"

#include "os/os.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_DIGITS = 15,   /* an integer of this many digits is exact in a double */
    INTEGER_DIGITS = 19, /* and of this many, in 64 bits */
    MANTISSA_BITS = 53,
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
    uint64_t integer; /* meaningful up to INTEGER_DIGITS */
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

/* Between a double and a decimal of 17 digits, floating point gives an answer that is a few units off. The remainder
 * that corrects it is small, so it comes out right although the integers that it is the difference of wrap around. */
static int64_t remainder_of(uint64_t mantissa, int power_of_ten, uint64_t digits, int shift, uint64_t *power_of_five)
{
    *power_of_five = (uint64_t)ldexp(powers_of_ten[power_of_ten], -power_of_ten);
    uint64_t difference = mantissa * *power_of_five - (shift < 64 ? digits << shift : 0);
    return difference > INT64_MAX ? -(int64_t)~difference - 1 : (int64_t)difference;
}

static int64_t divide_rounding(int64_t value, uint64_t divisor)
{
    int64_t half = (int64_t)(divisor / 2);
    return (value < 0 ? value - half : value + half) / (int64_t)divisor;
}

/* digits / 10^power, correctly rounded. False for the rare value that this cannot settle. */
static bool divide_exactly(double *value, uint64_t digits, int power)
{
    int exponent = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp((double)digits / powers_of_ten[power], &exponent), MANTISSA_BITS);
    int shift = MANTISSA_BITS - exponent - power;
    bool near_power_of_two = (mantissa + 4) % (UINT64_C(1) << (MANTISSA_BITS - 1)) < 8;
    if (shift < 0 || near_power_of_two)
        return false;
    uint64_t power_of_five = 0; /* odd, so there is never a tie */
    int64_t remainder = remainder_of(mantissa, power, digits, shift, &power_of_five);
    *value = ldexp((double)((int64_t)mantissa - divide_rounding(remainder, power_of_five)), exponent - MANTISSA_BITS);
    return true;
}

static double to_double(decimal *number)
{
    double value = 0;
    if (number->count == 0)
        return 0;
    if (number->count <= EXACT_DIGITS && number->exponent >= -EXACT_POWER && number->exponent <= EXACT_POWER) {
        double integer = (double)number->integer;
        return number->exponent < 0 ? integer / powers_of_ten[-number->exponent]
                                    : integer * powers_of_ten[number->exponent];
    }
    if (number->count <= INTEGER_DIGITS && number->exponent >= -EXACT_POWER && number->exponent < 0 &&
        divide_exactly(&value, number->integer, (int)-number->exponent))
        return value;
    /* With no decimal point in it, the text means the same to strtod in every locale. */
    snprintf(number->digits + number->count, KN_NUMBER_BYTES, "e%" PRId64, number->exponent);
    return kn_strtod(number->digits);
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

/* Writes digits / 10^decimals, without trailing zeros. */
static kn_number_text fixed_text(bool negative, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char reversed[KN_NUMBER_BYTES];
    size_t length = 0;
    for (; digits > 0 || decimals >= 0; digits /= 10) {
        reversed[length++] = (char)('0' + digits % 10);
        if (--decimals == 0)
            reversed[length++] = '.';
    }
    kn_number_text number = {"-"};
    for (char *to = number.text + negative; length > 0;)
        *to++ = reversed[--length];
    return number;
}

/* For the sizes that most data has. It is ten times as fast as printf. */
static kn_number_text ordinary_number(double value)
{
    double magnitude = fabs(value);
    int decimals = EXACT_DIGITS + 3;
    while (magnitude * powers_of_ten[decimals] >= powers_of_ten[EXACT_DIGITS])
        decimals--;
    uint64_t digits = (uint64_t)(magnitude * powers_of_ten[decimals] + 0.5);
    if ((double)digits / powers_of_ten[decimals] == magnitude)
        return fixed_text(value < 0, digits, decimals);

    decimals += 2;
    digits = (uint64_t)(magnitude * powers_of_ten[decimals]);
    int exponent = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp(magnitude, &exponent), MANTISSA_BITS);
    int shift = MANTISSA_BITS - exponent - decimals;
    uint64_t power_of_five = 0;
    int64_t remainder = remainder_of(mantissa, decimals, digits, shift, &power_of_five);
    return fixed_text(value < 0, digits + (uint64_t)divide_rounding(remainder, UINT64_C(1) << shift), decimals);
}

kn_number_text kn_integer(uint64_t value)
{
    return fixed_text(false, value, 0);
}

kn_number_text kn_number(double value)
{
    if (fabs(value) >= 1e-4 && fabs(value) < 1e12)
        return ordinary_number(value);
    kn_number_text number = kn_number_with_digits(value, EXACT_DIGITS);
    double read_back = 0;
    if (kn_parse_double(&read_back, number.text, number.text + strlen(number.text)) && read_back == value)
        return number;
    return kn_number_with_digits(value, 17);
}
