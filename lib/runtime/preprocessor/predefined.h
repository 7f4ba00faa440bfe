/* The macros that a device's compiler may define, and whether a source depends on them. */
#ifndef KN_RUNTIME_PREPROCESSOR_PREDEFINED_H
#define KN_RUNTIME_PREPROCESSOR_PREDEFINED_H

#include "base/memory.h"

typedef enum kn_cl_name_kind {
    KN_CL_OWN_NAME,      /* No OpenCL compiler defines it. */
    KN_CL_STANDARD_NAME, /* All compilers treat it alike. */
    KN_CL_VERSION_NAME,  /* All define it, with values of their own. */
    KN_CL_DEVICE_NAME    /* Some may define it, and others not. */
} kn_cl_name_kind;

/* Goes by the form of the name, since no list has every vendor's. In doubt it gives KN_CL_DEVICE_NAME. */
kn_cl_name_kind kn_cl_kind_of_name(const char *name);

/* A source that defines this, outside any #if, vouches that the compiler's macros decide none of its results. */
#define KN_CL_ALLOW_SPIRV "KILN_ALLOW_SPIRV"

enum {
    KN_CL_NAME_BYTES = 64
};

/* Gives the name of a macro of the device or its compiler on which the text's meaning may depend, or an empty string.
 * Every branch counts. The defines of the build come first in the text, before any #line. */
kiln_status kn_cl_find_device_macro(char name[KN_CL_NAME_BYTES], const char *text, size_t length);

#endif
