/* What a kernel's text says about how far its results may differ between sound devices. */
#ifndef KN_RUNTIME_VERIFY_TRAITS_H
#define KN_RUNTIME_VERIFY_TRAITS_H

#include "runtime/program/program.h"

enum {
    KN_TRAITS_KNOWN = 1 << 0,
    KN_HAS_ROUGH_MATHS = 1 << 1, /* It calls a native_ or half_ function, or is built with relaxed maths. */
    KN_READS_IMAGES = 1 << 2,
    KN_NAMES_LINEAR_FILTER = 1 << 3, /* This holds for the whole program, since samplers stand outside functions. */
    KN_USES_ATOMICS = 1 << 4,
    KN_IGNORES_GROUPS = 1 << 5,
    KN_SEES_ORDER_OF_ATOMICS = 1 << 6 /* It exchanges values, or uses what an atomic function returns. */
};

/* Reads the source at the first call for a kernel. */
kiln_status kn_kernel_traits(unsigned *traits, kiln_kernel *kernel);

#endif
