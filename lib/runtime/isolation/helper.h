/* Errands that may crash or hang, run by kiln-helper in a process of its own.
 *
 * A request is its fields, each after its length in eight bytes. The helper answers with its greeting before it touches
 * a driver, and at the end with three such fields: a status, a verdict, and a cache entry or a compiler's log. */
#ifndef KN_RUNTIME_ISOLATION_HELPER_H
#define KN_RUNTIME_ISOLATION_HELPER_H

#include "base/fields.h"
#include "runtime/isolation/guard.h"

#define KN_HELPER_GREETING "kiln-helper " KN_VERSION "\n"
#define KN_HELPER_ARGUMENT "--serve"

typedef enum kn_errand_field {
    KN_ERRAND_TASK,   /* "list", "probe" or "build" */
    KN_ERRAND_DRIVER, /* a library, or empty for the loader */
    KN_ERRAND_DEVICE, /* its fingerprint */
    KN_ERRAND_KEY,    /* of the program, for its entry */
    KN_ERRAND_ITEM,   /* of a bundle, to use in place of the source; or empty */
    KN_ERRAND_TEXT,
    KN_ERRAND_OPTIONS,
    KN_ERRAND_LAUNCH_FORM, /* for PoCL to put in the binary, or empty */
    KN_ERRAND_TRUST_SIZES, /* empty for false */
    KN_ERRAND_LIBRARIES,   /* for a listing: those of the installed drivers, as the guard has them */
    KN_ERRAND_LOADER,      /* its file, or empty for the system's; kn_helper_run fills this in */
    KN_ERRAND_FIELDS
} kn_errand_field;

typedef struct kn_errand {
    kn_span fields[KN_ERRAND_FIELDS];
    const char *doing; /* for a verdict's reason, such as "listing its devices" */
    double seconds;
    bool (*proceed)(void *user);
    void *user;
} kn_errand;

/* KILN_OK means that there is a verdict, and if it is good, a product, which the caller frees in any case. Otherwise
 * KILN_ERR_UNSUPPORTED is a helper that is off, does not work, or cannot see or open the device; and
 * KILN_ERR_BUILD_FAILED has the log as its message. */
kiln_status kn_helper_run(const kn_guard *guard, const kn_errand *errand, kn_verdict *verdict, kn_bytes *product);

#endif
