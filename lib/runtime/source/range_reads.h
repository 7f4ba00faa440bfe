/* Finding the axes on which a kernel could tell a whole launch from the same NDRange in slices. */
#ifndef KN_RUNTIME_SOURCE_RANGE_READS_H
#define KN_RUNTIME_SOURCE_RANGE_READS_H

#include "base/memory.h"

typedef struct kn_range_reads {
    /* Each axis has the static name of a function such as get_group_id that the kernel may call for it, or NULL. */
    const char *function[3];
} kn_range_reads;

/* Follows the functions and macros that the kernel reaches, in every preprocessor configuration. An axis that is not a
 * constant counts as all three. If `kernel` is NULL, or the text is too hard to follow, every mention counts. */
kiln_status kn_find_range_reads(kn_range_reads *reads, const char *text, size_t length, const char *kernel);

#endif
