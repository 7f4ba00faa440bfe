/* Requests that may crash or hang, which kiln-helper serves in a process of its own.
 *
 * A request travels as its fields, each after its length in eight bytes. The helper sends its greeting before it
 * touches a driver. It ends with three such fields: a status, a verdict, and a cache entry or a compiler's log. */
#ifndef KN_RUNTIME_ISOLATION_HELPER_H
#define KN_RUNTIME_ISOLATION_HELPER_H

#include "base/fields.h"
#include "runtime/isolation/verdict.h"

#define KN_HELPER_GREETING "kiln-helper " KN_VERSION "\n"
#define KN_HELPER_ARGUMENT "--serve"

typedef enum kn_request_field {
    KN_REQUEST_TASK,   /* One of "list", "probe", "measure", "build" and "store". */
    KN_REQUEST_DRIVER, /* The driver's library, or empty for the loader. */
    KN_REQUEST_DEVICE, /* The device's fingerprint. */
    KN_REQUEST_KEY,    /* The key that the program's cache entry is to have. */
    KN_REQUEST_ITEM,   /* A bundle's item to use in place of the source, or empty. */
    KN_REQUEST_TEXT,
    KN_REQUEST_OPTIONS,
    KN_REQUEST_POCL_FORMS,  /* The forms of each kernel that PoCL is to put in the binary, with commas between. */
    KN_REQUEST_TRUST_SIZES, /* Empty means false. */
    KN_REQUEST_LIBRARIES,   /* For "list", the `libraries` of kn_isolation. */
    KN_REQUEST_LOADER,      /* The loader's path, or empty for the system's. kn_helper_run fills this in. */
    KN_REQUEST_OUTLINE,     /* This and the rest are for "store". It is a cache entry with no binary. */
    KN_REQUEST_CACHE_DIR,   /* The folder to write the entry to, or empty to have it back. */
    KN_REQUEST_DETACH,      /* Unless this is empty, the helper answers at once, and a copy of it does the work. */
    KN_REQUEST_WHOLE,       /* Unless this is empty, the binary is to have every kernel. */
    KN_REQUEST_LOCK,        /* A file that lets one helper at a time work for that folder, or empty. */
    KN_REQUEST_LIMITS,      /* The folder's limit in bytes, and the build's in seconds, in eight bytes each. */
    KN_REQUEST_FIELDS
} kn_request_field;

typedef struct kn_helper_request {
    kn_span fields[KN_REQUEST_FIELDS];
    const char *doing; /* Describes the task in a verdict's reason, such as "listing its devices". */
    double seconds;
    bool (*proceed)(void *user);
    void *user;
} kn_helper_request;

/* KILN_OK means that there is a verdict, and with a good one also a result. The caller frees result->data in any case.
 * KILN_ERR_UNSUPPORTED means that the helper is off, does not work, or cannot see or open the device.
 * KILN_ERR_BUILD_FAILED has the compiler's log as its message. */
kiln_status kn_helper_run(const kn_isolation *isolation, const kn_helper_request *request, kn_verdict *verdict,
                          kn_bytes *result);

#endif
