/* Conversion between doubles and decimals of up to 19 digits, for base/libsvm_number.h. The caller handles signs. */
#ifndef KN_BASE_DECIMAL_H
#define KN_BASE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KN_DECIMAL_DIGITS = 19,   /* any integer of this many fits in 64 bits */
    KN_ROUND_TRIP_DIGITS = 17 /* tell any two doubles apart */
};

/* digits * 10^exponent */
typedef struct kn_decimal {
    uint64_t digits;
    int exponent;
} kn_decimal;

#define KN_UNSETTLED (-1.0)

/* Rounds correctly. Returns KN_UNSETTLED for a value that is very near a tie, or is not a normal double. */
double kn_decimal_to_double(kn_decimal decimal);

/* Rounds a positive, normal double to from 1 to 17 significant digits. Returns false if the value is very near a
 * tie. The decimal may then be the farther of the two, though with 17 digits it still reads back as the value. */
bool kn_decimal_from_double(kn_decimal *decimal, double value, int digits);

#endif
