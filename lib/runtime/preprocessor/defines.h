/* The defines that come with a source, each as NAME, NAME=VALUE or NAME(ARGUMENTS)=VALUE. */
#ifndef KN_RUNTIME_PREPROCESSOR_DEFINES_H
#define KN_RUNTIME_PREPROCESSOR_DEFINES_H

#include "base/memory.h"

/* Refuses a define that has no name, or whose value would reach past its own line. */
kiln_status kn_pp_define_check(const char *op, const char *text, size_t length);

/* Appends the name, the separator and the value, which is 1 if the define has none. */
void kn_pp_define_print(kn_bytes *out, const char *text, size_t length, char separator);

/* A preprocessor cannot compare the text of two definitions. So where a macro names an include, a second macro with
 * this prefix holds a number for its definition, and an #if compares that. */
#define KN_PP_FINGERPRINT_PREFIX "KILN_DEFINITION_OF_"

/* Returns that number for the text after a #define. It is never 0, and does not depend on the widths of blanks. */
uint64_t kn_pp_fingerprint(const char *definition);

/* Appends the line that defines the second macro. */
void kn_pp_fingerprint_print(kn_bytes *out, const char *definition);

#endif
