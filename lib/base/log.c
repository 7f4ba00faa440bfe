#include "base/log.h"

#include "base/error.h"
#include "os/os.h"

#include <stdarg.h>
#include <string.h>

static const char *const level_names[] = {
    [KILN_LOG_ERROR] = "error", [KILN_LOG_WARN] = "warn", [KILN_LOG_INFO] = "info", [KILN_LOG_DEBUG] = "debug"};

kn_logger kn_logger_make(kiln_log_fn callback, void *user)
{
    kn_logger logger = {callback, user, 0};
    const char *wanted = kn_env("KILN_LOG");
    for (int level = KILN_LOG_ERROR; wanted && level <= KILN_LOG_DEBUG; level++)
        if (strcmp(wanted, level_names[level]) == 0)
            logger.stderr_level = level;
    return logger;
}

void kn_log(const kn_logger *logger, kiln_log_level level, const char *format, ...)
{
    bool to_stderr = (int)level <= logger->stderr_level;
    if (!to_stderr && !logger->callback)
        return;
    char message[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (to_stderr && kn_stream_has_room(stderr, sizeof "kiln error: " + strlen(message)))
        fprintf(stderr, "kiln %s: %s\n", level_names[level], message);
    if (logger->callback)
        logger->callback(logger->user, level, message);
}
