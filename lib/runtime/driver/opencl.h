/* Kiln loads OpenCL at run time, and makes every call through a table of functions, kn_cl. */
#ifndef KN_RUNTIME_DRIVER_OPENCL_H
#define KN_RUNTIME_DRIVER_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120

#include "base/error.h"
#include "os/icd_table.h"
#include "os/os.h"

typedef cl_icd_dispatch kn_cl;

/* Gets the system loader's table, which lasts as long as the process. Without a loader this is KILN_ERR_NO_DEVICE. */
kiln_status kn_cl_load(const kn_cl **cl);

/* Tells whether OpenCL was in this process before Kiln first loaded any of it, or is now if Kiln never has. */
bool kn_cl_is_applications(void);

/* Tells whether the process runs under the `oclgrind` command. */
bool kn_cl_is_simulated(void);

/* Fills in the functions that Kiln uses. `find` gets the name of each, and its offset in the table. The result is the
 * name of a missing function, or NULL. */
const char *kn_cl_fill(kn_cl *table, kn_function (*find)(void *user, const char *name, size_t offset), void *user);

/* A driver's threads do not survive a fork, so the child would hang. Once a process has called kn_cl_claim_process,
 * both of these fail in its forked children. */
kiln_status kn_cl_check_process(void);
kiln_status kn_cl_claim_process(void);

/* Converts an OpenCL error code into a status, with a message that starts with `doing`. */
kiln_status kn_cl_status(cl_int error, const char *doing);

/* Returns the execution status of an event, or the error of the query. */
cl_int kn_event_state(const kn_cl *cl, cl_event event);

/* Waits for the event, and returns its final state. Waiting for a later one of the queue first saves a wake-up for each
 * in between. `later` may be the event itself. */
cl_int kn_event_await(const kn_cl *cl, cl_event event, cl_event later);

/* A command's times on the device's clock. */
typedef struct kn_ticks {
    cl_ulong queued;
    cl_ulong start;
    cl_ulong end;
} kn_ticks;

/* Takes a command of a timed queue that has completed. It returns false if the driver does not tell. */
bool kn_event_ticks(const kn_cl *cl, cl_event event, kn_ticks *ticks);

#define KN_SPIRV_FUNCTION "clCreateProgramWithILKHR"
typedef cl_program(CL_API_CALL *kn_spirv_fn)(cl_context context, const void *module, size_t size, cl_int *error);

/* Returns NULL if the platform has no such function. */
kn_spirv_fn kn_spirv_function(const kn_cl *cl, cl_platform_id platform);

#endif
