/* A compiler's messages, in the form that editors follow. */
#ifndef KN_RUNTIME_SOURCE_BUILD_LOG_H
#define KN_RUNTIME_SOURCE_BUILD_LOG_H

#include "base/memory.h"

/* Appends the log, with each message that has a place as "file:line:column: severity: text", and without blank lines.
 * No line end follows the last. */
void kn_build_log_print(kn_bytes *out, const char *log);

#endif
