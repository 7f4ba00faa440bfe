/* Compiling a source into host code: one object file with every build of it, which registers itself when it is loaded.
 */
#ifndef EMBED_HOST_HOST_H
#define EMBED_HOST_HOST_H

#include "base/error.h"

#include <kiln/source.h>

/* An object defines the source's symbol with this suffix. */
#define EMBED_HOST_SUFFIX "_host"

/* One set of options with which the application will get the program. */
typedef struct embed_variant {
    const char *options;
    const char *level; /* The name of the one instruction set that it is for, or NULL for all. */
} embed_variant;

typedef struct embed_host_request {
    kiln_source source;
    const char *symbol;
    const char *output;
    const char *clang;          /* With NULL, KILN_CLANG decides, or else it is `clang`. */
    const char *target;         /* A target triple, or NULL for clang's own. */
    const char *const *defines; /* Every variant has these too. The list ends with NULL. */
    const embed_variant *variants;
    size_t variant_count;
} embed_host_request;

/* KILN_ERR_BUILD_FAILED comes with a message in a compiler's form. Warnings are printed. */
kiln_status embed_host_code(const embed_host_request *request);

#endif
