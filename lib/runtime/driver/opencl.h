/* OpenCL, opened at run time. Every call goes through a table of functions. */
#ifndef KN_RUNTIME_DRIVER_OPENCL_H
#define KN_RUNTIME_DRIVER_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120

#include "base/error.h"
#include "os/icd_table.h"
#include "os/os.h"

typedef cl_icd_dispatch kn_cl;

/* The system loader's functions, which last as long as the process. Without a loader this is KILN_ERR_NO_DEVICE. */
kiln_status kn_cl_load(const kn_cl **cl);

/* Fills in the functions that Kiln uses, asking `find` by name and by offset in the table. Gives the name of one that
 * is missing, or NULL. */
const char *kn_cl_fill(kn_cl *table, kn_function (*find)(void *user, const char *name, size_t offset), void *user);

/* A driver's threads do not survive a fork, and the child would hang. Both fail in the child of a process that has
 * claimed the drivers. */
kiln_status kn_cl_check_process(void);
kiln_status kn_cl_claim_process(void);

/* The status for an OpenCL error code; the message starts with `doing`. */
kiln_status kn_cl_status(cl_int error, const char *doing);

/* The execution status of an event, or the error of asking for it. */
cl_int kn_event_state(const kn_cl *cl, cl_event event);

#endif
