/* Messages for the application's callback, and for standard error if KILN_LOG asks. */
#ifndef KN_BASE_LOG_H
#define KN_BASE_LOG_H

#include "os/compiler.h"

#include <kiln/status.h>

typedef struct kn_logger {
    kiln_log_fn callback;
    void *user;
    int stderr_level; /* With 0, nothing goes to standard error. */
} kn_logger;

kn_logger kn_logger_make(kiln_log_fn callback, void *user);
void kn_log(const kn_logger *logger, kiln_log_level level, const char *format, ...) KN_PRINTF(3, 4);

#endif
