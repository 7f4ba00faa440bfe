/* What a launch needs to know of a kernel, and can learn only from its text. */
#ifndef KN_RUNTIME_SOURCE_ANALYSES_H
#define KN_RUNTIME_SOURCE_ANALYSES_H

#include "base/memory.h"

/* The axes on which a kernel could tell a whole launch from the same NDRange in slices. */
typedef struct kn_range_reads {
    /* Each axis has the static name of a function such as get_group_id that the kernel may call for it, or NULL. */
    const char *function[3];
} kn_range_reads;

/* Follows the functions and macros that the kernel reaches, in every preprocessor configuration. An axis that is not a
 * constant counts as all three. If `kernel` is NULL, or the text is too hard to follow, every mention counts. */
kiln_status kn_find_range_reads(kn_range_reads *reads, const char *text, size_t length, const char *kernel);

/* Tells whether the kernel's work-items can run in a loop: nothing that it reaches concerns a work-group, only its own
 * body asks for ids and sizes, and it has no prototype and no caller. The answer is false where the text is too hard to
 * follow. */
kiln_status kn_can_run_in_loop(bool *can, const char *text, size_t length, const char *kernel);

/* Estimates the private memory of a work-item, by adding up the private arrays of the kernel and of each call in it, in
 * the preprocessor configuration that has most. A length or a type that is not plain counts as large. If `kernel` is
 * NULL, the whole program counts. */
kiln_status kn_estimate_private_bytes(double *bytes, const char *text, size_t length, const char *kernel);

/* Finds the one word that a typedef stands for in every configuration, which is "int" for an ordinary enum. The word is
 * empty if there is none. */
kiln_status kn_find_typedef(char *word, size_t capacity, const char *text, size_t length, const char *name);

#endif
