/* The OpenCL drivers that are installed, found without loading any. */
#ifndef KN_OS_DRIVERS_H
#define KN_OS_DRIVERS_H

#include "os/os.h"

typedef struct kn_driver_visitor {
    /* The name or path of a driver's library, as the loader would open it. */
    void (*library)(void *user, const char *name);
    /* Something that affects which drivers and devices this process gets, such as a variable or a card. */
    void (*setting)(void *user, kn_span bytes);
    /* Something that changes when a driver is installed, updated or removed. */
    void (*stamp)(void *user, kn_span bytes);
    void *user;
    /* The file of the loader, if that has a folder of drivers of its own, and so is not the system's. */
    void (*loader)(void *user, const char *path);
} kn_driver_visitor;

void kn_drivers_visit(const kn_driver_visitor *visitor);

#endif
