/* Integer arithmetic on sizes. A checked function returns false on overflow. */
#ifndef KN_BASE_ARITH_H
#define KN_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

#define KN_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define KN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KN_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline bool kn_checked_add(uint64_t *sum, uint64_t a, uint64_t b)
{
    *sum = a + b;
    return *sum >= a;
}

static inline bool kn_checked_mul(uint64_t *product, uint64_t a, uint64_t b)
{
    *product = a * b;
    return a == 0 || b <= UINT64_MAX / a;
}

/* An overflow gives UINT64_MAX, which every allocator refuses. */
static inline uint64_t kn_saturating_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return kn_checked_mul(&product, a, b) ? product : UINT64_MAX;
}

static inline uint64_t kn_divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t kn_round_up(uint64_t value, uint64_t multiple)
{
    return kn_divide_up(value, multiple) * multiple;
}

/* Returns the least size that cuts `whole` into as few parts as `most` does, so that the last part is no sliver. */
static inline uint64_t kn_even_share(uint64_t whole, uint64_t most)
{
    return kn_divide_up(whole, kn_divide_up(whole, KN_MAX(most, 1)));
}

static inline uint64_t kn_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Returns the least n for which 2^n >= value. */
static inline unsigned kn_log2_up(uint64_t value)
{
    unsigned n = 0;
    while (n < 63 && (UINT64_C(1) << n) < value)
        n++;
    return n;
}

/* Orders doubles ascending, for qsort. */
static inline int kn_compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline uint64_t kn_load_little(const void *bytes, unsigned count)
{
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | ((const unsigned char *)bytes)[count];
    return value;
}

static inline void kn_store_little(void *bytes, unsigned count, uint64_t value)
{
    for (unsigned i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)(value >> 8 * i);
}

#endif
