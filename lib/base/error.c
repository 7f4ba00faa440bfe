#include "base/error.h"

#include "base/number.h"

#include <kiln/context.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static KN_THREAD_LOCAL char last_error[KN_MESSAGE_BYTES];

void kn_set_error(const char *format, ...)
{
    char message[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *kiln_last_error(void)
{
    return last_error;
}

kiln_status kiln_fail(kiln_status status, const char *reason)
{
    return KN_FAIL(status, "%s", reason ? reason : kiln_status_name(status));
}

const char *kiln_version(void)
{
    return KN_VERSION;
}

const char *kiln_status_name(kiln_status status)
{
    static const char *const names[] = {
        [KILN_OK] = "ok",
        [KILN_ERR_INVALID_ARGUMENT] = "invalid argument",
        [KILN_ERR_UNSUPPORTED] = "unsupported",
        [KILN_ERR_NO_DEVICE] = "no device",
        [KILN_ERR_BUILD_FAILED] = "build failed",
        [KILN_ERR_NOT_READY] = "not ready",
        [KILN_ERR_TIMED_OUT] = "timed out",
        [KILN_ERR_OUT_OF_MEMORY] = "out of memory",
        [KILN_ERR_DEVICE_LOST] = "device lost",
        [KILN_ERR_FORKED] = "used after fork",
        [KILN_ERR_IO] = "I/O error",
        [KILN_ERR_BAD_FORMAT] = "bad format",
        [KILN_ERR_NOT_CONVERGED] = "not converged",
        [KILN_ERR_CANCELLED] = "cancelled",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

kiln_status kn_take_params(const char *op, void *defaults, const void *given)
{
    if (!given)
        return KILN_OK;
    size_t known_size = *(const size_t *)defaults;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t))
        return KN_INVALID("%s: a struct has size %zu; start it from its initialiser", op, given_size);
    if (given_size > known_size)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: a struct has size %zu, but Kiln %s knows only %zu bytes of it", op,
                       given_size, KN_VERSION, known_size);
    memcpy(defaults, given, given_size);
    return KILN_OK;
}

kiln_status kn_take_seconds(const char *op, double *seconds)
{
    if (*seconds == KILN_FOREVER)
        *seconds = HUGE_VAL;
    if (!(*seconds >= 0))
        return KN_INVALID("%s: seconds is %s; it must be 0 or more, or KILN_FOREVER", op, kn_number(*seconds).text);
    return KILN_OK;
}

kiln_status kn_report_progress(const char *op, kiln_progress_fn progress, void *user, double done)
{
    if (progress && !progress(user, done))
        return KN_FAIL(KILN_ERR_CANCELLED, "%s: cancelled", op);
    return KILN_OK;
}
