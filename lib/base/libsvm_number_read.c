#include "base/libsvm_number.h"

#include "base/arith.h"
#include "base/decimal.h"

enum {
    WRITTEN_EXPONENT_CAP = 1000000000, /* more than the digits of any line can make up for */
    EXPONENT_CAP = 100000              /* far outside the range of a double */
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

/* Compilers turn this into one load. */
static inline uint64_t eight_bytes(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
}

/* How many of the word's bytes, from the lowest on, are below 10. */
static inline unsigned count_digit_bytes(uint64_t word)
{
    uint64_t others = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
    uint64_t before_first = ~others & (others - 1);
    return (unsigned)((before_first >> 7 & EACH_BYTE(1)) * EACH_BYTE(1) >> 56);
}

/* The number that the first `count` bytes spell: neighbours join into pairs, then fours, then the whole. */
static inline uint32_t join_digit_bytes(uint64_t word, unsigned count)
{
    unsigned half_shift = 4 * (8 - count); /* one shift by 64 would be undefined */
    word = word << half_shift << half_shift;
    word = (10 * word + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (100 * word + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(10000 * word + (word >> 32));
}

/* Takes up to eight digits at a time, with no branch on how many there are. */
static inline const char *take_many_digits(uint64_t *integer, const char *at, const char *end)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (; end - at >= 8; at += 8) {
        uint64_t word = eight_bytes(at) ^ EACH_BYTE('0');
        unsigned count = count_digit_bytes(word);
        *integer = powers[count] * *integer + join_digit_bytes(word, count);
        if (count < 8)
            return at + count;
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

/* Returns NULL for an "e" without digits. */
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
    kn_decimal decimal = {number.integer, (int)KN_MAX(KN_MIN(exponent, EXPONENT_CAP), -EXPONENT_CAP)};
    double magnitude = number.count <= KN_DECIMAL_DIGITS ? kn_decimal_to_double(decimal) : KN_UNSETTLED;
    if (magnitude == KN_UNSETTLED && !kn_parse_double(&magnitude, text, after))
        return NULL;
    *value = signs[negative] * magnitude;
    return after;
}
