/* Statuses, error messages, and the callbacks for logging and progress. */
#ifndef KILN_STATUS_H
#define KILN_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On Windows, define KILN_STATIC to link the static library. Kiln's pkg-config and CMake files do. */
#if defined(_WIN32) && defined(KILN_BUILDING)
#define KILN_API __declspec(dllexport)
#elif defined(_WIN32) && !defined(KILN_STATIC)
#define KILN_API __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KILN_API __attribute__((visibility("default")))
#else
#define KILN_API
#endif

/* Of these headers. kiln_version() gives that of the library, which may be later. */
#define KILN_VERSION_MAJOR 1
#define KILN_VERSION_MINOR 0
#define KILN_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_status {
    KILN_OK = 0,
    KILN_ERR_INVALID_ARGUMENT = 1, /* wrong on any device */
    KILN_ERR_UNSUPPORTED = 2,      /* a valid request that this device, or this version of Kiln, cannot meet */
    KILN_ERR_NO_DEVICE = 3,
    KILN_ERR_BUILD_FAILED = 4, /* the message holds the compiler's log */
    KILN_ERR_NOT_READY = 5,
    KILN_ERR_TIMED_OUT = 6,
    KILN_ERR_OUT_OF_MEMORY = 7, /* on the host or the device; the message says which */
    KILN_ERR_DEVICE_LOST = 8,
    KILN_ERR_FORKED = 9,
    KILN_ERR_IO = 10,
    KILN_ERR_BAD_FORMAT = 11, /* a file of a later format version is KILN_ERR_UNSUPPORTED */
    KILN_ERR_NOT_CONVERGED = 12,
    KILN_ERR_CANCELLED = 13
} kiln_status;

/* In a function that returns a kiln_status: makes the call, and returns its status if it failed. */
#define KILN_TRY(call)                    \
    do {                                  \
        kiln_status kiln_tried_ = (call); \
        if (kiln_tried_ != KILN_OK)       \
            return kiln_tried_;           \
    } while (0)

/* A few words for a status, such as "out of memory". The text is static. */
KILN_API const char *kiln_status_name(kiln_status status);

/* Why this thread's last call failed. Never NULL. It lasts until the thread's next call that returns a kiln_status,
 * so handles may be ended before it is read. */
KILN_API const char *kiln_last_error(void);

/* For code that fails for a reason of its own, such as a callback: makes `reason` this thread's message, and gives
 * `status`. */
KILN_API kiln_status kiln_fail(kiln_status status, const char *reason);

/* The library's version, as "major.minor.patch". The text is static. */
KILN_API const char *kiln_version(void);

typedef enum kiln_log_level {
    KILN_LOG_ERROR = 1,
    KILN_LOG_WARN = 2, /* something failed, and Kiln worked around it */
    KILN_LOG_INFO = 3, /* the device chosen, and each program compiled or loaded */
    KILN_LOG_DEBUG = 4
} kiln_log_level;

/* Gets one message, without a line end, on the thread whose call caused it or on one of Kiln's. It must not call into
 * Kiln. */
typedef void (*kiln_log_fn)(void *user, kiln_log_level level, const char *message);

/* Gets the share of a long call that is done, rising from 0 to 1, on the thread that made the call. Returning false
 * ends that call with KILN_ERR_CANCELLED. */
typedef bool (*kiln_progress_fn)(void *user, double done);

#ifdef __cplusplus
}
#endif

#endif
