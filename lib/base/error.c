#include "base/error.h"

#include "base/number.h"

#include <kiln/context.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void kn_set_error(const char *format, ...)
{
    char message[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    kiln_fail(KILN_OK, message);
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
