/* The handles that applications hold are numbers cast to pointers, and none is ever given out twice. A handle whose
 * object is gone, through another copy of the handle or with its context, is thus recognised without reading freed
 * memory. */
#ifndef KN_RUNTIME_CORE_HANDLE_H
#define KN_RUNTIME_CORE_HANDLE_H

#include "base/error.h"

/* Allocates a zeroed object, and returns its handle, or NULL if memory runs out. Whoever ends the handle frees the
 * object. */
void *kn_handle_create(size_t size);

/* Returns the handle's object, or NULL if the handle is NULL or has ended. It takes no lock. */
void *kn_handle_object(const void *handle);

/* Works alike, but also returns NULL for a handle that a forked child has inherited. No lock of such an object may be
 * taken, and no driver called for it. */
void *kn_handle_own_object(const void *handle);

/* Ends the handle, and returns the object to the first caller alone. For an inherited handle it does nothing, and
 * returns NULL. */
void *kn_handle_end(const void *handle);

/* Calls kn_handle_end on the handle at `address`, which may be NULL, and clears that handle. */
#define KN_END_HANDLE(object, address)                           \
    do {                                                         \
        (object) = (address) ? kn_handle_end(*(address)) : NULL; \
        if (address)                                             \
            *(address) = NULL;                                   \
    } while (0)

/* Sets `object` from an argument of a public call, or refuses that argument by name. */
#define KN_RESOLVE(op, object, handle)                                                                   \
    do {                                                                                                 \
        if (!((object) = kn_handle_own_object(handle)))                                                  \
            return kn_handle_object(handle)                                                              \
                       ? KN_INHERITED(op, #handle)                                                       \
                       : KN_INVALID("%s: %s %s", op, #handle,                                            \
                                    (handle) ? "has been destroyed, or its context closed" : "is NULL"); \
    } while (0)

#define KN_INHERITED(op, name) \
    KN_FAIL(KILN_ERR_FORKED, "%s: %s belongs to the parent of this forked child, which must open its own", op, name)

#endif
