/* The public calls that lib/base rests on: statuses, each thread's message, and element types. Only the library and
 * kiln-embed link this file. A private copy of lib/base calls the library's, so both share one message. */
#include "base/arith.h"
#include "base/error.h"

#include <kiln/tensor.h>

#include <string.h>

static KN_THREAD_LOCAL char last_error[KN_MESSAGE_BYTES];

const char *kiln_last_error(void)
{
    return last_error;
}

kiln_status kiln_fail(kiln_status status, const char *reason)
{
    const char *message = reason ? reason : kiln_status_name(status);
    size_t length = KN_MIN(strlen(message), sizeof last_error - 1);
    memmove(last_error, message, length); /* `reason` may be part of the last message. */
    last_error[length] = '\0';
    return status;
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
        [KILN_ERR_MISMATCH] = "wrong result",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [KILN_U8] = {"u8", 1},   [KILN_I8] = {"i8", 1},   [KILN_U16] = {"u16", 2}, [KILN_I16] = {"i16", 2},
    [KILN_U32] = {"u32", 4}, [KILN_I32] = {"i32", 4}, [KILN_U64] = {"u64", 8}, [KILN_I64] = {"i64", 8},
    [KILN_F16] = {"f16", 2}, [KILN_F32] = {"f32", 4}, [KILN_F64] = {"f64", 8},
};

size_t kiln_type_size(kiln_type type)
{
    return (size_t)type < KN_COUNT_OF(types) ? types[type].size : 0;
}

const char *kiln_type_name(kiln_type type)
{
    return kiln_type_size(type) ? types[type].name : "no type";
}
