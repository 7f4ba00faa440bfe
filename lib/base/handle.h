/* The handles that applications hold are numbers in a pointer's clothing, and none is ever given out twice. So a handle
 * whose object has ended, by another copy of the handle or with its context, is recognised without reading freed
 * memory. */
#ifndef KN_BASE_HANDLE_H
#define KN_BASE_HANDLE_H

#include "base/error.h"

/* Allocates a zeroed object, and gives its handle; NULL if memory has run out. Whoever ends the handle frees the
 * object. */
void *kn_handle_create(size_t size);

/* NULL for NULL, and for a handle that has ended. It takes no lock. */
void *kn_handle_object(const void *handle);

/* Ends the handle. It gives the object to the first caller alone. In a forked child, where no lock may be taken and no
 * driver called, it does nothing and gives NULL. */
void *kn_handle_end(const void *handle);

/* For a public call that ends a handle: the same, given the handle's address, which may be NULL. It clears the handle.
 */
#define KN_END_HANDLE(object, address)                           \
    do {                                                         \
        (object) = (address) ? kn_handle_end(*(address)) : NULL; \
        if (address)                                             \
            *(address) = NULL;                                   \
    } while (0)

/* Sets `object` from an argument of a public call, or refuses that argument by name. */
#define KN_RESOLVE(op, object, handle)                                                             \
    do {                                                                                           \
        if (!((object) = kn_handle_object(handle)))                                                \
            return KN_INVALID("%s: %s %s", op, #handle,                                            \
                              (handle) ? "has been destroyed, or its context closed" : "is NULL"); \
    } while (0)

#endif
