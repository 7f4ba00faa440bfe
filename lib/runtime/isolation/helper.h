/* Errands that may crash or hang, run by kiln-helper in a process of its own.
 *
 * A request is its fields, each after its length in eight bytes. The helper answers with its greeting before it touches
 * a driver, and at the end with three such fields: a status, a verdict, and a cache entry or a compiler's log. */
#ifndef KN_RUNTIME_ISOLATION_HELPER_H
#define KN_RUNTIME_ISOLATION_HELPER_H

#include "base/fields.h"
#include "runtime/isolation/verdict.h"

#define KN_HELPER_GREETING "kiln-helper " KN_VERSION "\n"
#define KN_HELPER_ARGUMENT "--serve"

typedef enum kn_request_field {
    KN_REQUEST_TASK,   /* "list", "probe" or "build" */
    KN_REQUEST_DRIVER, /* a library, or empty for the loader */
    KN_REQUEST_DEVICE, /* its fingerprint */
    KN_REQUEST_KEY,    /* of the program, for its entry */
    KN_REQUEST_ITEM,   /* of a bundle, to use in place of the source; or empty */
    KN_REQUEST_TEXT,
    KN_REQUEST_OPTIONS,
    KN_REQUEST_POCL_GROUP,  /* for PoCL to put in the binary, or empty */
    KN_REQUEST_TRUST_SIZES, /* empty for false */
    KN_REQUEST_LIBRARIES,   /* for a listing: those of the installed drivers, as the guard has them */
    KN_REQUEST_LOADER,      /* its file, or empty for the system's; kn_helper_run fills this in */
    KN_REQUEST_FIELDS
} kn_request_field;

typedef struct kn_helper_request {
    kn_span fields[KN_REQUEST_FIELDS];
    const char *doing; /* for a verdict's reason, such as "listing its devices" */
    double seconds;
    bool (*proceed)(void *user);
    void *user;
} kn_helper_request;

/* KILN_OK means that there is a verdict, and if it is good, a product, which the caller frees in any case. Otherwise
 * KILN_ERR_UNSUPPORTED is a helper that is off, does not work, or cannot see or open the device; and
 * KILN_ERR_BUILD_FAILED has the log as its message. */
kiln_status kn_helper_run(const kn_isolation *isolation, const kn_helper_request *request, kn_verdict *verdict,
                          kn_bytes *result);

#endif
