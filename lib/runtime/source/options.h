/* The options of an OpenCL compiler, as one string. */
#ifndef KN_RUNTIME_SOURCE_OPTIONS_H
#define KN_RUNTIME_SOURCE_OPTIONS_H

#include "base/error.h"

typedef struct kn_build_option {
    const char *text; /* For a -D this is its definition, whether or not a blank came between them. */
    size_t length;
    bool is_define;
} kn_build_option;

/* Takes the next option and moves past it, or returns false at the end. */
bool kn_build_option_next(kn_build_option *option, const char **options);

/* Tells whether code that is compiled without the option would be wrong. Most only allow a compiler to be less exact.
 */
bool kn_build_option_changes_meaning(const kn_build_option *option);

/* These refuse what would have a driver read or look for a file: any option, and the text of a define. */
kiln_status kn_refuse_file_option(const kn_build_option *option);
kiln_status kn_refuse_file_queries(const char *define, size_t length);

#endif
