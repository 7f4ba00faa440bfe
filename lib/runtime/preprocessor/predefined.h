/* The macros that a device's compiler may define, and whether a source depends on them. */
#ifndef KN_RUNTIME_PREPROCESSOR_PREDEFINED_H
#define KN_RUNTIME_PREPROCESSOR_PREDEFINED_H

#include "base/memory.h"

typedef enum kn_pp_name_kind {
    KN_PP_OWN_NAME,      /* No OpenCL compiler defines it. */
    KN_PP_STANDARD_NAME, /* All compilers treat it alike. */
    KN_PP_VERSION_NAME,  /* All define it, with values of their own. */
    KN_PP_DEVICE_NAME    /* Some may define it, and others not. */
} kn_pp_name_kind;

/* Goes by the form of the name, since no list has every vendor's. In doubt it gives KN_PP_DEVICE_NAME. */
kn_pp_name_kind kn_pp_kind_of_name(const char *name);

/* A source that defines this, outside any #if, vouches that the compiler's macros decide none of its results. */
#define KN_PP_ALLOW_SPIRV "KILN_ALLOW_SPIRV"

enum {
    KN_PP_NAME_BYTES = 64
};

/* Gives the name of a macro of the device or its compiler on which the text's meaning may depend, or an empty string.
 * Every branch counts. The defines of the build come first in the text, before any #line. */
kiln_status kn_pp_find_device_macro(char name[KN_PP_NAME_BYTES], const char *text, size_t length);

#endif
