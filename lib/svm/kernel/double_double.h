/* The unevaluated sum of two doubles, with about 104 bits. It holds a dot product of rows that lie far from zero, whose
 * differences a double would lose. */
#ifndef KN_SVM_KERNEL_DOUBLE_DOUBLE_H
#define KN_SVM_KERNEL_DOUBLE_DOUBLE_H

typedef struct kn_dd {
    double high;
    double low;
} kn_dd;

static inline kn_dd kn_dd_of(double value)
{
    return (kn_dd){value, 0};
}

/* Knuth's exact sum. */
static inline kn_dd kn_dd_sum(double a, double b)
{
    double sum = a + b;
    double of_b = sum - a;
    return (kn_dd){sum, (a - (sum - of_b)) + (b - of_b)};
}

/* Veltkamp's split into halves of 26 bits. Not every C library has a right fma. */
static inline kn_dd kn_dd_halves(double value)
{
    double spread = value * 134217729.0;
    double excess = spread - value;
    double high = spread - excess;
    return (kn_dd){high, value - high};
}

/* Dekker's exact product. */
static inline kn_dd kn_dd_product(double a, double b)
{
    kn_dd x = kn_dd_halves(a);
    kn_dd y = kn_dd_halves(b);
    double product = a * b;
    return (kn_dd){product, ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low};
}

/* The error is relative to the operands, not to the result. */
static inline kn_dd kn_dd_add(kn_dd a, kn_dd b)
{
    kn_dd sum = kn_dd_sum(a.high, b.high);
    return kn_dd_sum(sum.high, sum.low + a.low + b.low);
}

static inline kn_dd kn_dd_subtract(kn_dd a, kn_dd b)
{
    return kn_dd_add(a, (kn_dd){-b.high, -b.low});
}

static inline kn_dd kn_dd_multiply(kn_dd a, kn_dd b)
{
    kn_dd product = kn_dd_product(a.high, b.high);
    return kn_dd_sum(product.high, product.low + a.high * b.low + a.low * b.high);
}

#endif
