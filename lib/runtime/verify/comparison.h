/* Comparing what the device and the host have left in one argument. A value that differs is a *suspect* until another
 * run on the host shows that a sound device could have given it. */
#ifndef KN_RUNTIME_VERIFY_COMPARISON_H
#define KN_RUNTIME_VERIFY_COMPARISON_H

#include "base/number.h"

#include <kiln/image.h>
#include <kiln/tensor.h>

/* How an argument's bytes are read. */
typedef struct kn_value_format {
    kiln_type type;
    unsigned lanes;     /* The values in a vector or a pixel. A vector of 3 has a fourth, which is padding. */
    bool is_normalized; /* The integers stand for floats. */
    bool is_opaque;     /* The layout is unknown, as a struct's is, so it is read as words. */
} kn_value_format;

/* Takes a type such as "float4*" or "int". */
kn_value_format kn_format_of_type(const char *type);
kn_value_format kn_format_of_pixels(kiln_image_format pixels);

/* What a sound device may do differently in a launch. */
typedef struct kn_leeway {
    double absolute;
    double relative;
    bool rounds;   /* The kernel has rounded some float, so its integers may come from floats. */
    bool is_rough; /* OpenCL sets little or no limit on its errors. */
    bool uses_atomics;
} kn_leeway;

static inline bool kn_leeway_is_exact(const kn_leeway *leeway)
{
    return leeway->absolute == 0 && leeway->relative == 0;
}

typedef struct kn_comparison {
    kn_value_format format;
    const kn_leeway *leeway;
    size_t bytes;
    const unsigned char *before;
    const unsigned char *device;
    const unsigned char *host;
    const unsigned char *varied;

    /* kn_comparison_start sets these. The caller frees `is_suspect`. */
    size_t value_bytes;
    size_t count;
    size_t written; /* The values that the host has changed. */
    double scale;   /* The magnitude of the larger ones among those. */
    bool *is_suspect;
    size_t suspects;
} kn_comparison;

kiln_status kn_comparison_start(kn_comparison *comparison);

/* These clear suspects by the run in `varied`, which had the work-items in another order, or rounded differently. */
void kn_comparison_excuse_order(kn_comparison *comparison);
void kn_comparison_excuse_rounding(kn_comparison *comparison);

/* Tells whether the suspects are enough to accuse the device. */
bool kn_comparison_fails(const kn_comparison *comparison);

/* There must be a suspect. */
size_t kn_comparison_first_suspect(const kn_comparison *comparison);
kn_number_text kn_comparison_text(const kn_comparison *comparison, const unsigned char *values, size_t index);

/* Moves each float by this share of its value, up or down as the seed decides, or all in one direction with a seed of
 * 0. Whole numbers stay, since they may be counts or indices. */
void kn_nudge(unsigned char *values, size_t bytes, kiln_type type, double share, uint64_t seed);

#endif
