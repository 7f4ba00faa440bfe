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

/* A helper that is compiled into the caller. The library also exports it under the same name, for bindings. */
#ifndef KILN_INLINE
#define KILN_INLINE static inline
#endif

/* One field's default in an _INIT macro. C++ before C++20 cannot name the field. */
#ifdef __cplusplus
#define KILN_FIELD_(name, ...) __VA_ARGS__
#else
#define KILN_FIELD_(name, ...) .name = __VA_ARGS__
#endif

/* The version of these headers. kiln_version() gives that of the library, which may be later. */
#define KILN_VERSION_MAJOR 1
#define KILN_VERSION_MINOR 0
#define KILN_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_status {
    KILN_OK = 0,
    KILN_ERR_INVALID_ARGUMENT = 1, /* The request would be wrong on any device. */
    KILN_ERR_UNSUPPORTED = 2,      /* The request is valid, but this device or version of Kiln cannot meet it. */
    KILN_ERR_NO_DEVICE = 3,
    KILN_ERR_BUILD_FAILED = 4, /* The message holds the compiler's log. */
    KILN_ERR_NOT_READY = 5,
    KILN_ERR_TIMED_OUT = 6,
    KILN_ERR_OUT_OF_MEMORY = 7, /* The message says whether it was the host's or the device's. */
    KILN_ERR_DEVICE_LOST = 8,
    KILN_ERR_FORKED = 9,
    KILN_ERR_IO = 10,
    KILN_ERR_BAD_FORMAT = 11, /* A file of a later format version gives KILN_ERR_UNSUPPORTED instead. */
    KILN_ERR_NOT_CONVERGED = 12,
    KILN_ERR_CANCELLED = 13,
    KILN_ERR_MISMATCH = 14 /* Verification has found that the device computes wrongly; see verify.h. */
} kiln_status;

/* Makes the call and, if it fails, returns its status from the enclosing function. */
#define KILN_TRY(call)                    \
    do {                                  \
        kiln_status kiln_tried_ = (call); \
        if (kiln_tried_ != KILN_OK)       \
            return kiln_tried_;           \
    } while (0)

/* Gives a few words for a status, such as "out of memory". The text is static. */
KILN_API const char *kiln_status_name(kiln_status status);

/* Says why this thread's last call failed, and never gives NULL. The message lasts until the thread's next call that
 * returns a kiln_status, so handles may be ended before it is read. */
KILN_API const char *kiln_last_error(void);

/* Copies `reason` into this thread's message, and gives `status`. Code that fails for a reason of its own, such as a
 * callback, can report it this way. */
KILN_API kiln_status kiln_fail(kiln_status status, const char *reason);

/* Gives the library's version, as "major.minor.patch". The text is static. */
KILN_API const char *kiln_version(void);

typedef enum kiln_log_level {
    KILN_LOG_ERROR = 1,
    KILN_LOG_WARN = 2, /* Something failed, and Kiln worked around it. */
    KILN_LOG_INFO = 3, /* Names the chosen device, and each program that is compiled or loaded. */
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
