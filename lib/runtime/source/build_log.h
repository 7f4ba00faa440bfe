/* A compiler's messages, in the form that editors follow. */
#ifndef KN_RUNTIME_SOURCE_BUILD_LOG_H
#define KN_RUNTIME_SOURCE_BUILD_LOG_H

#include "base/memory.h"

/* Appends the log without its blank lines or a last line end. Each message that has a position is rewritten as
 * "file:line:column: severity: text". */
void kn_build_log_print(kn_bytes *out, const char *log);

#endif
