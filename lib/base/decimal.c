/* Both directions multiply by a power of ten in floating point of 64 bits, and round. That has 11 bits more than a
 * double, so its error changes the result only next to a tie, which is reported. */
#include "base/decimal.h"

#include <string.h>

enum {
    FRACTION_BITS = 52,
    SPARE_BITS = 63 - FRACTION_BITS,
    EXPONENT_BIAS = 1023,
    EXACT_POWERS = 23, /* of ten, in a double */
    COARSE_POWERS = 30,
    LEAST_POWER = -COARSE_POWERS / 2 * EXACT_POWERS,
    /* In units of the last of the 64 bits: 1 for the table's rounding, and 2 for each of two products that are cut. */
    MOST_ERROR = 5
};

/* bits * 2^exponent, with the top bit set. */
typedef struct wide {
    uint64_t bits;
    int exponent;
} wide;

static const double exact_powers[EXACT_POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* 10^-345, 10^-322 and so on to 10^322, each rounded to nearest. */
static const wide coarse_powers[COARSE_POWERS] = {
    {0xF4B0769E47EB5A79, -1210}, {0xA1EBFB4219491A1F, -1133}, {0xD64D3D9DB981787D, -1057}, {0x8DD01FAD907FFC3C, -980},
    {0xBBB01B9283253CA3, -904},  {0xF867241C8CC6D4C1, -828},  {0xA46116538D0DEB78, -751},  {0xD98DDAEE19068C76, -675},
    {0x8FF71A0FE2C2E6DC, -598},  {0xBE89523386091466, -522},  {0xFC2C3F3841F17C68, -446},  {0xA6DFBD9FB8E5B88F, -369},
    {0xDCDB1B2798182245, -293},  {0x9226712162AB070E, -216},  {0xC16D9A0095928A27, -140},  {0x8000000000000000, -63},
    {0xA968163F0A57B400, 13},    {0xE0352F62A19E306F, 89},    {0x945E455F24FB1CF9, 166},   {0xC45D1DF942711D9A, 242},
    {0x81F14FAE158C5F6E, 319},   {0xABFA45DA0EDBDE69, 395},   {0xE39C49765FDF9D95, 471},   {0x969EB7C47859E744, 548},
    {0xC75809C42C684DD1, 624},   {0x83EA2B892091E44E, 701},   {0xAE9672ABA3D0C321, 777},   {0xE7109BFBA19C0C9D, 853},
    {0x98E7E9CCCFBD7DBE, 930},   {0xCA5E89B18B602368, 1006}};

static wide from_double(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (wide){bits << SPARE_BITS | UINT64_C(1) << 63, (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS - 63};
}

/* C has no count of leading zeros, but the conversion to double makes one. It is one short if that rounds up. */
static wide from_integer(uint64_t value)
{
    int shift = value >> 63 ? 0 : -from_double((double)(int64_t)value).exponent;
    shift += !(value << shift >> 63);
    return (wide){value << shift, -shift};
}

static inline wide multiply(wide a, wide b)
{
    uint64_t a_low = (uint32_t)a.bits;
    uint64_t b_low = (uint32_t)b.bits;
    uint64_t first = (a.bits >> 32) * b_low + (a_low * b_low >> 32);
    uint64_t second = a_low * (b.bits >> 32) + (uint32_t)first;
    uint64_t high = (a.bits >> 32) * (b.bits >> 32) + (first >> 32) + (second >> 32);
    unsigned shift = !(high >> 63);
    return (wide){high << shift | (second >> 31 & shift), a.exponent + b.exponent + 64 - (int)shift};
}

static inline wide times_power_of_ten(wide value, int power)
{
    unsigned place = (unsigned)(power - LEAST_POWER);
    wide fine = from_double(exact_powers[place % EXACT_POWERS]);
    return multiply(value, multiply(coarse_powers[place / EXACT_POWERS], fine));
}

/* Rounds away the last `count` bits; false if the error could have decided which way. */
static bool round_off(uint64_t *rounded, uint64_t bits, int count)
{
    uint64_t half = UINT64_C(1) << (count - 1);
    uint64_t dropped = bits & (2 * half - 1);
    *rounded = (bits >> count) + (dropped >= half);
    return dropped - (half - MOST_ERROR) > UINT64_C(2) * MOST_ERROR;
}

static double to_double(wide number)
{
    uint64_t mantissa = 0;
    int exponent = number.exponent + 63;
    if (exponent <= -EXPONENT_BIAS || exponent > EXPONENT_BIAS || !round_off(&mantissa, number.bits, SPARE_BITS))
        return KN_UNSETTLED;
    /* The mantissa's leading bit adds 1 to the exponent's field, or 2 if rounding carried. */
    uint64_t bits = ((uint64_t)(exponent + EXPONENT_BIAS - 1) << FRACTION_BITS) + mantissa;
    double value = 0;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

double kn_decimal_to_double(kn_decimal decimal)
{
    int power = decimal.exponent;
    /* With both operands exact, the processor's one rounding is the right one. */
    if (decimal.digits >> (FRACTION_BITS + 1) == 0 && power > -EXACT_POWERS && power < EXACT_POWERS) {
        double digits = (double)(int64_t)decimal.digits;
        return power <= 0 ? digits / exact_powers[-power] : digits * exact_powers[power];
    }
    if (decimal.digits == 0 || power < LEAST_POWER || power >= -LEAST_POWER)
        return KN_UNSETTLED;
    return to_double(times_power_of_ten(from_integer(decimal.digits), power));
}

/* floor(log10(2^power)), for any power of a double. 78913 / 2^18 is log10(2); the offset keeps the shift unsigned. */
static int decade_of(int power)
{
    const int offset = 1024;
    return (int)((unsigned)(power * 78913 + (offset << 18)) >> 18) - offset;
}

static bool round_to_unit(kn_decimal *decimal, wide value, int exponent)
{
    wide scaled = times_power_of_ten(value, -exponent);
    decimal->exponent = exponent;
    return round_off(&decimal->digits, scaled.bits, -scaled.exponent);
}

bool kn_decimal_from_double(kn_decimal *decimal, double value, int digits)
{
    wide number = from_double(value);
    int exponent = decade_of(number.exponent + 63) - (digits - 1);
    bool sure = round_to_unit(decimal, number, exponent);
    /* The value may lie one decade above the power of two below it. */
    if (decimal->digits > (uint64_t)(int64_t)exact_powers[digits])
        return round_to_unit(decimal, number, exponent + 1);
    return sure;
}
