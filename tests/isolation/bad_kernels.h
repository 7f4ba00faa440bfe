/* Launching the kernels of bad_kernels.cl. */
#ifndef KILN_TEST_BAD_KERNELS_H
#define KILN_TEST_BAD_KERNELS_H

#include "support/check.h"

extern const kiln_source bad_kernels_cl;

/* Queues the kernel on the default queue, and flushes that. `numbers` gets a buffer of a, b and 0. */
kiln_status launch_bad(kiln_context *context, kiln_buffer **numbers, const char *name, int32_t a, int32_t b);

/* Also waits for the kernel, and gives the third number. */
kiln_status run_bad(kiln_context *context, int32_t *result, const char *name, int32_t a, int32_t b);

/* Asserts that the context computes a quotient. */
void assert_computes(kiln_context *context);

/* Has the sanitizers leave any later child alone as it crashes or exits, so that it ends in its own way. */
void let_children_crash(void);

#endif
