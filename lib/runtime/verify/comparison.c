#include "runtime/verify/comparison.h"

#include "base/arith.h"
#include "base/half.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>

enum {
    /* A device may be this many times further from the host than a varied run is. */
    SPREAD_FACTOR = 8,
    /* With rough maths one value in this many may be anything, since no varied run imitates its errors. */
    ROUGH_OUTLIER_RARITY = 256,
    /* Smaller integers are flags or classes, in which a step of 1 is no matter of rounding. */
    LEAST_ROUNDED_SCALE = 16,
    EXPONENT_BIAS = 1075, /* With this, ilogb of any finite double but 0 is positive. */
    EXPONENTS = 2100
};

/* A value that a varied run moves by this share is chaotic, so nothing is known of how far a device may move it. */
static const double chaotic_share = 0x1p-10;

kn_value_format kn_format_of_type(const char *type)
{
    static const char *const names[] = {
        [KILN_U8] = "uchar", [KILN_I8] = "char",   [KILN_U16] = "ushort", [KILN_I16] = "short",
        [KILN_U32] = "uint", [KILN_I32] = "int",   [KILN_U64] = "ulong",  [KILN_I64] = "long",
        [KILN_F16] = "half", [KILN_F32] = "float", [KILN_F64] = "double"};
    for (size_t i = KILN_U8; i < KN_COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncmp(type, names[i], length) != 0)
            continue;
        char *rest = NULL;
        unsigned long lanes = strtoul(type + length, &rest, 10);
        if (!*rest || strcmp(rest, "*") == 0)
            return (kn_value_format){.type = (kiln_type)i, .lanes = (unsigned)KN_MAX(lanes, 1)};
    }
    return (kn_value_format){.type = KILN_U32, .lanes = 1, .is_opaque = true};
}

kn_value_format kn_format_of_pixels(kiln_image_format pixels)
{
    static const kiln_type types[] = {
        [KILN_CHANNEL_UNORM8] = KILN_U8,   [KILN_CHANNEL_UNORM16] = KILN_U16, [KILN_CHANNEL_SNORM8] = KILN_I8,
        [KILN_CHANNEL_SNORM16] = KILN_I16, [KILN_CHANNEL_U8] = KILN_U8,       [KILN_CHANNEL_U16] = KILN_U16,
        [KILN_CHANNEL_U32] = KILN_U32,     [KILN_CHANNEL_I8] = KILN_I8,       [KILN_CHANNEL_I16] = KILN_I16,
        [KILN_CHANNEL_I32] = KILN_I32,     [KILN_CHANNEL_F16] = KILN_F16,     [KILN_CHANNEL_F32] = KILN_F32};
    kiln_type type = types[pixels.type];
    return (kn_value_format){.type = type,
                             .lanes = (unsigned)(kiln_pixel_size(pixels) / kiln_type_size(type)),
                             .is_normalized = pixels.type <= KILN_CHANNEL_SNORM16};
}

static bool is_float(kiln_type type)
{
    return type >= KILN_F16;
}

static bool is_signed(kiln_type type)
{
    return type == KILN_I8 || type == KILN_I16 || type == KILN_I32 || type == KILN_I64;
}

static uint64_t integer_at(kiln_type type, const unsigned char *at)
{
    unsigned bytes = (unsigned)KN_MAX(kiln_type_size(type), 1);
    uint64_t sign = is_signed(type) ? UINT64_C(1) << (8 * bytes - 1) : 0;
    return (kn_load_little(at, bytes) ^ sign) - sign;
}

static double number_at(kiln_type type, const unsigned char *at)
{
    if (type == KILN_F32) {
        float value;
        memcpy(&value, at, sizeof value);
        return (double)value;
    }
    if (type == KILN_F64) {
        double value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    uint64_t bits = integer_at(type, at);
    return type == KILN_F16 ? kn_half_value((uint16_t)bits) : is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

static bool differs(const kn_comparison *of, const unsigned char *values, size_t index)
{
    size_t at = index * of->value_bytes;
    bool is_padding = of->format.lanes == 3 && index % 4 == 3;
    return !is_padding && memcmp(values + at, of->host + at, of->value_bytes) != 0;
}

/* Tells whether bytes of unknown meaning are likely to be this float. */
static bool is_everyday(double value)
{
    return fabs(value) > 0x1p-40 && fabs(value) < 0x1p40;
}

static bool may_hold_floats(const kn_comparison *of)
{
    return !is_float(of->format.type) && !of->format.is_normalized && of->leeway->rounds;
}

/* One value of the host's, and how far another run's is from it. */
typedef struct difference {
    kiln_type type;
    double host;
    double magnitude; /* Relative errors count against this. */
    double distance;
} difference;

static difference difference_at(const kn_comparison *of, const unsigned char *values, size_t index)
{
    size_t at = index * of->value_bytes;
    bool is_hidden_float =
        of->value_bytes == 4 && may_hold_floats(of) && is_everyday(number_at(KILN_F32, of->host + at));
    kiln_type type = is_hidden_float ? KILN_F32 : of->format.type;
    double host = number_at(type, of->host + at);
    double other = number_at(type, values + at);
    double distance = fabs(other - host);
    if (!is_float(type))
        distance = fmax(distance, differs(of, values, index)); /* Large integers may be equal as doubles. */
    else if (!isfinite(distance))
        distance = other == host || (isnan(other) && isnan(host)) ? 0 : HUGE_VAL;
    double scale = is_hidden_float || of->format.is_opaque ? 0 : of->scale;
    return (difference){type, host, fmax(isfinite(host) ? fabs(host) : 0, scale), distance};
}

static double tolerance_for(const kn_comparison *of, difference found, double relative)
{
    const kn_leeway *leeway = of->leeway;
    if (kn_leeway_is_exact(leeway) || !(is_float(found.type) || of->format.is_normalized || leeway->rounds))
        return leeway->absolute;
    double step = of->format.is_normalized || of->scale >= LEAST_ROUNDED_SCALE;
    if (is_float(found.type)) /* A denormal may be flushed, and a half may be rounded the other way. */
        step = found.type == KILN_F16   ? fmax(0x1p-14, 0x1p-10 * fabs(found.host))
               : found.type == KILN_F32 ? (double)FLT_MIN
                                        : DBL_MIN;
    return leeway->absolute + relative * found.magnitude + (isfinite(step) ? step : 0);
}

/* A kernel may cast its pointer, or pack a pixel into an integer. */
static bool agrees_as_another_type(const kn_comparison *of, const unsigned char *values, size_t index)
{
    size_t at = index * of->value_bytes;
    for (kiln_type type = KILN_F16; type <= KILN_F64; type++) {
        size_t bytes = kiln_type_size(type);
        size_t start = at - at % KN_MAX(bytes, 1);
        if (bytes < of->value_bytes || start + bytes > of->bytes)
            continue;
        double host = number_at(type, of->host + start);
        if (is_everyday(host) && fabs(number_at(type, values + start) - host) <= of->leeway->relative * fabs(host))
            return true;
    }
    bool is_pixel = kn_load_little(of->host + at, (unsigned)of->value_bytes) > UINT16_MAX;
    for (size_t i = at; i < at + of->value_bytes; i++)
        is_pixel = is_pixel && abs(values[i] - of->host[i]) <= 1;
    return is_pixel;
}

static bool agrees(const kn_comparison *of, const unsigned char *values, size_t index)
{
    if (!differs(of, values, index))
        return true;
    difference found = difference_at(of, values, index);
    if (found.distance <= tolerance_for(of, found, of->leeway->relative))
        return true;
    if (kn_leeway_is_exact(of->leeway))
        return false;
    return (of->leeway->is_rough && !isfinite(found.host)) ||
           (may_hold_floats(of) && agrees_as_another_type(of, values, index));
}

/* In a struct, a word that the host has left alone or cleared may be padding. */
static bool is_written(const kn_comparison *of, size_t index)
{
    return differs(of, of->before, index) &&
           (!of->format.is_opaque || integer_at(KILN_U32, of->host + index * of->value_bytes) != 0);
}

/* The scale is the power of two above nine tenths of the written values, so that a few huge ones hide nothing. */
static void measure(kn_comparison *of)
{
    size_t counts[EXPONENTS] = {0};
    size_t total = 0;
    for (size_t i = 0; i < of->count; i++) {
        if (!is_written(of, i))
            continue;
        of->written++;
        double value = number_at(of->format.type, of->host + i * of->value_bytes);
        if (isfinite(value) && value != 0) {
            counts[ilogb(value) + EXPONENT_BIAS]++;
            total++;
        }
    }
    int exponent = 0;
    for (size_t below = counts[0]; below < total - total / 10;)
        below += counts[++exponent];
    of->scale = total ? fmin(ldexp(2, exponent - EXPONENT_BIAS), DBL_MAX) : 1;
}

/* Atomics may hand out places in another order, which keeps the sum of the values and that of their squares. */
static bool is_rearranged(const kn_comparison *of)
{
    double sums[2] = {0};
    double magnitudes[2] = {0};
    uint64_t hashes = 0;
    for (size_t i = 0; i < of->count; i++) {
        for (int side = 0; side < 2 && differs(of, of->device, i); side++) {
            const unsigned char *at = (side ? of->host : of->device) + i * of->value_bytes;
            uint64_t hash = (kn_load_little(at, (unsigned)of->value_bytes) + 1) * UINT64_C(0x9e3779b97f4a7c15);
            hash = (hash ^ hash >> 29) * hash;
            hashes += side ? 0 - hash : hash;
            double value = number_at(of->format.type, at);
            sums[0] += side ? -value : value;
            sums[1] += side ? -value * value : value * value;
            magnitudes[0] += fabs(value);
            magnitudes[1] += value * value;
        }
    }
    /* A value that is wrong alone also moves the sums by little, if many others differ by rounding. */
    double share = of->leeway->relative * (double)of->suspects / (double)KN_MAX(of->written, of->suspects);
    return hashes == 0 || (is_float(of->format.type) && isfinite(magnitudes[1]) &&
                           fabs(sums[0]) <= share * magnitudes[0] && fabs(sums[1]) <= share * magnitudes[1]);
}

kiln_status kn_comparison_start(kn_comparison *comparison)
{
    comparison->value_bytes = KN_MAX(kiln_type_size(comparison->format.type), 1);
    comparison->count = comparison->bytes / comparison->value_bytes;
    if (memcmp(comparison->device, comparison->host, comparison->bytes) == 0)
        return KILN_OK;
    measure(comparison);
    KILN_TRY(KN_NEW(comparison->is_suspect, comparison->count));
    for (size_t i = 0; i < comparison->count; i++) {
        if (!agrees(comparison, comparison->device, i) &&
            (!comparison->format.is_opaque || is_written(comparison, i))) {
            comparison->is_suspect[i] = true;
            comparison->suspects++;
        }
    }
    if (comparison->suspects && comparison->leeway->uses_atomics && is_rearranged(comparison))
        comparison->suspects = 0;
    return KILN_OK;
}

/* Two orders may agree on a value by chance, so one value that depends on the order excuses the whole argument. */
void kn_comparison_excuse_order(kn_comparison *comparison)
{
    for (size_t i = 0; comparison->suspects && i < comparison->count; i++)
        if (!agrees(comparison, comparison->varied, i))
            comparison->suspects = 0;
}

static bool is_within_spread(const kn_comparison *of, size_t index)
{
    difference varied = difference_at(of, of->varied, index);
    if (varied.distance > tolerance_for(of, varied, fmax(of->leeway->relative, chaotic_share)))
        return true;
    difference found = difference_at(of, of->device, index);
    double spread = is_float(found.type) ? SPREAD_FACTOR * varied.distance : varied.distance;
    return found.distance <= tolerance_for(of, found, of->leeway->relative) + spread;
}

void kn_comparison_excuse_rounding(kn_comparison *comparison)
{
    for (size_t i = 0; comparison->suspects && i < comparison->count; i++) {
        if (comparison->is_suspect[i] && is_within_spread(comparison, i)) {
            comparison->is_suspect[i] = false;
            comparison->suspects--;
        }
    }
}

bool kn_comparison_fails(const kn_comparison *comparison)
{
    if (comparison->format.is_opaque)
        return comparison->suspects > comparison->written / 2;
    bool has_outliers = comparison->leeway->is_rough && !kn_leeway_is_exact(comparison->leeway);
    return comparison->suspects > (has_outliers ? comparison->written / ROUGH_OUTLIER_RARITY : 0);
}

size_t kn_comparison_first_suspect(const kn_comparison *comparison)
{
    size_t index = 0;
    while (!comparison->is_suspect[index])
        index++;
    return index;
}

kn_number_text kn_comparison_text(const kn_comparison *comparison, const unsigned char *values, size_t index)
{
    kiln_type type = comparison->format.type;
    const unsigned char *at = values + index * comparison->value_bytes;
    if (is_float(type))
        return kn_number_with_digits(number_at(type, at), type == KILN_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG);
    kn_number_text result;
    if (is_signed(type))
        snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)integer_at(type, at));
    else
        snprintf(result.text, sizeof result.text, comparison->format.is_opaque ? "0x%08" PRIx64 : "%" PRIu64,
                 integer_at(type, at));
    return result;
}

/* A whole number, or a short fraction such as 0.25, was not rounded. A loop may count on that to end. */
static bool is_exact(double value)
{
    double leading_bits = 0x1p8 * frexp(value, &(int){0});
    return value == trunc(value) || leading_bits == trunc(leading_bits);
}

void kn_nudge(unsigned char *values, size_t bytes, kiln_type type, double share, uint64_t seed)
{
    if (type != KILN_F32 && type != KILN_F64)
        return;
    size_t size = kiln_type_size(type);
    for (size_t at = 0; at + size <= bytes; at += size) {
        seed = seed ? seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407) : 0;
        double value = number_at(type, values + at);
        if (!(fabs(value) >= (double)FLT_MIN) || is_exact(value))
            continue;
        value *= seed >> 63 ? 1 - share : 1 + share;
        if (type == KILN_F32)
            memcpy(values + at, &(float){(float)value}, size);
        else
            memcpy(values + at, &value, size);
    }
}
