#include "base/libsvm_number.h"

#include "base/arith.h"
#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SHORT_DIGITS = 15, /* any decimal of this many comes back from a double */
    SHORT_UNIT = 100,  /* its last digit, in units of the 17th */
    /* In those units, the most that a decimal can be from the double that it reads as: 10^17 / 2^53, and a rounding. */
    SHORT_REACH = 12,
    LEAST_FIXED_DECADE = -4 /* below this, "%g" writes an exponent */
};

/* Writes the last `count` digits of the value, ending before `end`. */
static inline void put_backwards(char *end, uint32_t value, int count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(end -= 2, pairs + (size_t)2 * (value % 100), 2);
    if (count > 0)
        end[-1] = (char)('0' + value);
}

static inline int count_digits(uint64_t value)
{
    int count = 0;
    for (; value >= 100000000; value /= 100000000)
        count += 8;
    if (value >= 10000)
        return count + 5 + (value >= 100000) + (value >= 1000000) + (value >= 10000000);
    return count + 1 + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Groups of eight need only 32 bits, and do not wait for each other. */
static inline char *put_digits(char *to, uint64_t value, int count)
{
    char *end = to + count;
    for (; count > 8; count -= 8, value /= 100000000)
        put_backwards(to + count, (uint32_t)(value % 100000000), 8);
    put_backwards(to + count, (uint32_t)value, count);
    return end;
}

char *kn_put_integer(char *to, uint64_t value)
{
    if (value >= 10)
        return put_digits(to, value, count_digits(value));
    *to = (char)('0' + value);
    return to + 1;
}

static char *put_exponent(char *to, int exponent)
{
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    return put_digits(to, kn_magnitude(exponent), KN_MAX(count_digits(kn_magnitude(exponent)), 2));
}

static inline void drop_zeros(kn_decimal *decimal, uint64_t power, int count)
{
    for (; decimal->digits % power == 0; decimal->digits /= power)
        decimal->exponent += count;
}

static kn_decimal without_trailing_zeros(kn_decimal decimal)
{
    drop_zeros(&decimal, 10000, 4);
    drop_zeros(&decimal, 10, 1);
    return decimal;
}

/* Writes the digits with a point after the first `whole` digits, unless those are all. */
static char *put_with_point(char *to, uint64_t digits, int count, int whole)
{
    if (whole == count)
        return put_digits(to, digits, count);
    char *end = put_digits(to + 1, digits, count);
    char moved = '.';
    for (char *at = to + whole; at > to; at--) {
        char displaced = *at;
        *at = moved;
        moved = displaced;
    }
    *to = moved;
    return end;
}

/* Lays out a decimal that has no trailing zeros as "%g" does with this precision. */
static char *put_decimal(char *to, kn_decimal decimal, int precision)
{
    int count = count_digits(decimal.digits);
    int decade = decimal.exponent + count - 1;
    if (decade < LEAST_FIXED_DECADE || decade >= precision)
        return put_exponent(put_with_point(to, decimal.digits, count, 1), decade);
    if (decade < 0) {
        static const char zeros[] = {'0', '.', '0', '0', '0'};
        memcpy(to, zeros, sizeof zeros);
        return put_digits(to + 1 - decade, decimal.digits, count);
    }
    for (; count <= decade; count++)
        decimal.digits *= 10;
    return put_with_point(to, decimal.digits, count, decade + 1);
}

static char *put_sign(char *to, double value)
{
    *to = '-';
    return to + (signbit(value) != 0);
}

static bool is_normal(double value)
{
    return fabs(value) >= DBL_MIN && fabs(value) <= DBL_MAX;
}

static char *put_text(char *to, kn_number_text number)
{
    size_t size = strlen(number.text);
    return (char *)memcpy(to, number.text, size) + size;
}

char *kn_put_number_with_digits(char *to, double value, int digits)
{
    /* Most labels and coefficients are integers of one digit, which any precision shows in full. */
    if (fabs(value) < 10 && value == (int)value)
        return kn_put_integer(put_sign(to, value), (uint64_t)(int)fabs(value));
    kn_decimal decimal;
    if (digits < 1 || digits > KN_ROUND_TRIP_DIGITS || !is_normal(value) ||
        !kn_decimal_from_double(&decimal, fabs(value), digits))
        return put_text(to, kn_number_with_digits(value, digits));
    return put_decimal(put_sign(to, value), without_trailing_zeros(decimal), digits);
}

/* Writes 15 digits or fewer if those read back as the value, and otherwise 17. */
static char *put_normal(char *to, double magnitude)
{
    kn_decimal decimal;
    kn_decimal_from_double(&decimal, magnitude, KN_ROUND_TRIP_DIGITS);
    uint64_t reach = decimal.digits + SHORT_REACH;
    if (reach % SHORT_UNIT <= UINT64_C(2) * SHORT_REACH) {
        kn_decimal shorter = {reach / SHORT_UNIT, decimal.exponent + KN_ROUND_TRIP_DIGITS - SHORT_DIGITS};
        shorter = without_trailing_zeros(shorter);
        double read = kn_decimal_to_double(shorter);
        if (read == KN_UNSETTLED)
            return put_text(to, kn_number(magnitude));
        if (read == magnitude)
            return put_decimal(to, shorter, SHORT_DIGITS);
    }
    return put_decimal(to, without_trailing_zeros(decimal), KN_ROUND_TRIP_DIGITS);
}

/* Most data files hold values with from 1 to 8 decimals. Returns NULL for any other value. */
static char *put_few_decimals(char *to, double magnitude)
{
    const uint32_t unit = 100000000;
    if (!(magnitude >= 1e-4 && magnitude < 1e7))
        return NULL;
    int64_t digits = (int64_t)(magnitude * unit + 0.5);
    if ((double)digits / unit != magnitude)
        return NULL;
    to = kn_put_integer(to, (uint64_t)digits / unit);
    *to++ = '.';
    to = put_digits(to, (uint64_t)digits % unit, 8);
    while (to[-1] == '0')
        to--;
    return to;
}

char *kn_put_number(char *to, double value)
{
    double magnitude = fabs(value);
    if (magnitude <= INT32_MAX && magnitude == (int32_t)magnitude)
        return kn_put_integer(put_sign(to, value), (uint64_t)(int32_t)magnitude);
    char *end = put_few_decimals(put_sign(to, value), magnitude);
    if (end)
        return end;
    return is_normal(value) ? put_normal(put_sign(to, value), magnitude) : put_text(to, kn_number(value));
}
