/* The 16-bit floating-point format of IEEE 754. */
#ifndef KN_BASE_HALF_H
#define KN_BASE_HALF_H

#include <math.h>
#include <stdint.h>

/* Returns the bits of the nearest half. */
static inline uint16_t kn_half_bits(double number)
{
    double magnitude = fabs(number);
    int bits = isnan(number) ? 0x7e00 : 0x7c00;
    if (magnitude < 65520) {
        int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
        bits = ((exponent + 14) << 10) + (int)nearbyint(ldexp(magnitude, 10 - exponent));
    }
    return (uint16_t)(bits | (signbit(number) ? 0x8000 : 0));
}

static inline double kn_half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = exponent == 31  ? (double)(fraction ? NAN : INFINITY)
                       : exponent == 0 ? fraction * 0x1p-24
                                       : (fraction + 1024) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -magnitude : magnitude;
}

#endif
