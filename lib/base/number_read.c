#include "base/number.h"

#include "base/arith.h"
#include "base/decimal.h"
#include "os/os.h"

enum {
    DECIDING_DIGITS = 800,             /* no tie between two doubles has more significant digits */
    WRITTEN_EXPONENT_CAP = 1000000000, /* more than the digits of any line can make up for */
    EXPONENT_CAP = 100000              /* and than the deciding digits can */
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The digits of a number as it is written, with its point if it has one. */
typedef struct mantissa {
    const char *start;
    const char *end;
    uint64_t integer; /* what they spell without the point, modulo 2^64 */
    size_t count;
    size_t decimals;
} mantissa;

static bool take_sign(const char **text, const char *end)
{
    if (*text == end)
        return false;
    bool negative = **text == '-';
    *text += negative | (**text == '+');
    return negative;
}

static inline const char *take_digits(uint64_t *integer, const char *at, const char *end)
{
    uint64_t sum = *integer;
    for (; at < end && kn_is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *integer = sum;
    return at;
}

/* Spelt out, so that compilers make one load of it. */
static inline uint64_t eight_bytes(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
}

/* Eight at a time, as the bytes of one word: neighbours join into pairs, then fours, then the whole. */
static inline const char *take_many_digits(uint64_t *integer, const char *at, const char *end)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word = eight_bytes(at) ^ EACH_BYTE('0');
        if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xF0))
            break;
        word = (10 * word + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
        word = (100 * word + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
        *integer = 100000000 * *integer + (uint32_t)(10000 * word + (word >> 32));
    }
    return take_digits(integer, at, end);
}

static inline mantissa take_mantissa(const char *text, const char *end)
{
    mantissa number = {.start = text};
    number.end = take_digits(&number.integer, text, end);
    number.count = (size_t)(number.end - text);
    if (number.end < end && *number.end == '.') {
        const char *fraction = number.end + 1;
        number.end = take_many_digits(&number.integer, fraction, end);
        number.decimals = (size_t)(number.end - fraction);
        number.count += number.decimals;
    }
    return number;
}

/* NULL for an "e" without digits. */
static const char *take_exponent(int64_t *exponent, const char *at, const char *end)
{
    if (at == end || (*at != 'e' && *at != 'E'))
        return at;
    at++;
    bool negative = take_sign(&at, end);
    const char *first = at;
    int64_t magnitude = 0;
    for (; at < end && kn_is_digit(*at); at++)
        if (magnitude < WRITTEN_EXPONENT_CAP)
            magnitude = 10 * magnitude + (*at - '0');
    *exponent = negative ? -magnitude : magnitude;
    return at > first ? at : NULL;
}

static void drop_leading_zeros(mantissa *number)
{
    for (; number->start < number->end && (*number->start == '0' || *number->start == '.'); number->start++)
        number->count -= *number->start == '0';
}

static int held_in_range(int64_t exponent)
{
    return (int)KN_MAX(KN_MIN(exponent, EXPONENT_CAP), -EXPONENT_CAP);
}

/* The digits from `at` to `end`, less any point, times 10^exponent. With no decimal point in it, the text means the
 * same to strtod in every locale. */
static double convert_slowly(const char *at, const char *end, int64_t exponent)
{
    char text[DECIDING_DIGITS + KN_NUMBER_BYTES] = "0";
    size_t count = 1;
    for (; at < end; at++) {
        if (*at == '.')
            continue;
        if (count <= DECIDING_DIGITS) {
            text[count++] = *at;
            continue;
        }
        /* Past this point it matters only whether anything follows. */
        exponent++;
        if (*at != '0')
            text[DECIDING_DIGITS] = '1';
    }
    *kn_put_exponent(text + count, held_in_range(exponent)) = '\0';
    return kn_strtod(text);
}

const char *kn_read_double(double *value, const char *text, const char *end)
{
    static const double signs[] = {1, -1}; /* a branch on the sign would be mispredicted half the time */
    bool negative = take_sign(&text, end);
    mantissa number = take_mantissa(text, end);
    int64_t exponent = 0;
    const char *after = number.count > 0 ? take_exponent(&exponent, number.end, end) : NULL;
    if (!after)
        return NULL;
    exponent -= (int64_t)number.decimals;
    if (number.count > KN_DECIMAL_DIGITS)
        drop_leading_zeros(&number);
    double magnitude = 0;
    if (number.count > KN_DECIMAL_DIGITS ||
        !kn_decimal_to_double(&magnitude, (kn_decimal){number.integer, held_in_range(exponent)}))
        magnitude = convert_slowly(number.start, number.end, exponent);
    *value = signs[negative] * magnitude;
    return after;
}

bool kn_parse_double(double *value, const char *text, const char *end)
{
    double read = 0;
    const char *after = kn_read_double(&read, text, end);
    if (!after || after != end)
        return false;
    *value = read;
    return true;
}

bool kn_parse_integer(int64_t *value, const char *text, const char *end)
{
    bool negative = take_sign(&text, end);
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
