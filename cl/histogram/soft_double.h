/* As much of IEEE double arithmetic as spacing bin edges needs, in integers. NumPy spaces them in double, and this
 * gives its very bits on devices that have no double or that flush denormals. */

/* mantissa * 2^exponent. A mantissa that is not zero has 53 bits, or is 2^53. */
typedef struct soft {
    long mantissa;
    int exponent;
} soft;

/* Shifts right by at least one bit, rounding to nearest even. */
INLINE ulong shift_rounding(ulong value, int bits)
{
    if (bits > 63)
        return 0;
    return (value + ((1ul << (bits - 1)) - 1) + (value >> bits & 1)) >> bits;
}

/* A 1 in the lowest bit of an inexact `magnitude` stands for all that was dropped below it. */
INLINE soft soft_round(bool negative, ulong magnitude, int exponent)
{
    int excess = 11 - (int)clz(magnitude);
    magnitude = excess > 0 ? shift_rounding(magnitude, excess) : magnitude << -excess;
    soft value = {negative ? -(long)magnitude : (long)magnitude, exponent + excess};
    return value;
}

/* From the bits of a finite float or double, without their sign. */
INLINE soft soft_decode(bool negative, ulong bits, int fraction_bits, int bias)
{
    int biased = (int)(bits >> fraction_bits);
    ulong fraction = bits & ((1ul << fraction_bits) - 1);
    return soft_round(negative, fraction | (ulong)(biased > 0) << fraction_bits, max(biased, 1) - bias - fraction_bits);
}

INLINE soft soft_from_double(long bits)
{
    return soft_decode(bits < 0, bits & LONG_MAX, 52, 1023);
}

INLINE soft soft_from_order_key(int key)
{
    return soft_decode(key < 0, abs(key), 23, 127);
}

/* The value must be within the range of float. */
INLINE uint soft_to_float_bits(soft a)
{
    if (a.mantissa == 0)
        return 0;
    int biased = a.exponent + 52 + 127;
    uint bits = ((uint)max(biased - 1, 0) << 23) + (uint)shift_rounding(abs(a.mantissa), 29 + max(1 - biased, 0));
    return bits | (uint)(a.mantissa < 0) << 31;
}

INLINE soft soft_negate(soft a)
{
    a.mantissa = -a.mantissa;
    return a;
}

INLINE soft soft_add(soft a, soft b)
{
    if (a.mantissa == 0 || b.mantissa == 0)
        return a.mantissa == 0 ? b : a;
    soft large = a.exponent >= b.exponent ? a : b;
    soft small = a.exponent >= b.exponent ? b : a;
    int distance = min(large.exponent - small.exponent, 63);
    ulong guarded = abs(small.mantissa) << 8;
    long aligned = guarded >> distance | (guarded >> distance << distance != guarded);
    long sum = large.mantissa * 256 + (small.mantissa < 0 ? -aligned : aligned);
    return soft_round(sum < 0, abs(sum), large.exponent - 8);
}

/* 0 <= n <= 2^24 */
INLINE soft soft_multiply(soft a, uint n)
{
    int spare = (int)clz(n) - 7;
    ulong factor = (ulong)n << spare;
    ulong magnitude = abs(a.mantissa);
    ulong low = (magnitude & 0xffff) * factor;
    ulong product = ((magnitude >> 16) * factor + (low >> 16)) | ((low & 0xffff) != 0);
    return soft_round(a.mantissa < 0, product, a.exponent + 16 - spare);
}

/* 1 <= n <= 2^24 */
INLINE soft soft_divide(soft a, uint n)
{
    int spare = (int)clz(n) - 7;
    ulong divisor = (ulong)n << spare;
    ulong dividend = abs(a.mantissa) << 10;
    ulong rest = dividend % divisor << 22;
    ulong quotient = (dividend / divisor << 22) + rest / divisor;
    return soft_round(a.mantissa < 0, quotient | (rest % divisor != 0), a.exponent - 32 + spare);
}
