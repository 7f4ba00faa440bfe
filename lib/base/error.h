/* Failing with a message, and passing a failure on. */
#ifndef KN_BASE_ERROR_H
#define KN_BASE_ERROR_H

#include "os/compiler.h"

#include <kiln/status.h>

#include <stdio.h>

enum {
    KN_MESSAGE_BYTES = 4096 /* This holds the first screens of a compiler's log. */
};

/* Sets this thread's message. The arguments may include kiln_last_error(). */
void kn_set_error(const char *format, ...) KN_PRINTF(1, 2);

/* Sets the message and yields the status. */
#define KN_FAIL(status, ...) (kn_set_error(__VA_ARGS__), (kiln_status)(status))
#define KN_INVALID(...) KN_FAIL(KILN_ERR_INVALID_ARGUMENT, __VA_ARGS__)

/* Keeps this thread's message across a call, so that a caller can clean up before it reports a failure. */
#define KN_KEEPING_MESSAGE(call)                              \
    do {                                                      \
        char kept[KN_MESSAGE_BYTES];                          \
        snprintf(kept, sizeof kept, "%s", kiln_last_error()); \
        call;                                                 \
        kn_set_error("%s", kept);                             \
    } while (0)

/* Refuses a NULL argument of a public function by name. */
#define KN_REQUIRE(op, pointer)                                \
    do {                                                       \
        if (!(pointer))                                        \
            return KN_INVALID("%s: %s is NULL", op, #pointer); \
    } while (0)

/* Copies the caller's struct, which starts with its size, over `defaults`. An older caller's smaller struct leaves the
 * newer fields at their defaults. For that to hold, no such struct may end in padding. */
kiln_status kn_take_params(const char *op, void *defaults, const void *given);

/* Refuses a negative time limit, and turns KILN_FOREVER into infinity. */
kiln_status kn_take_seconds(const char *op, double *seconds);

/* Reports progress, and fails if the callback cancels. */
kiln_status kn_report_progress(const char *op, kiln_progress_fn progress, void *user, double done);

#endif
