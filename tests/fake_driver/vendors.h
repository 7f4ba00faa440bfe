/* How real drivers report failure, as their sources and bug trackers have it. FAKE_VENDOR names one, and is read at
 * each call; an imitation brings its own. The device then is a GPU of that vendor.
 *
 *            a refused build                 once the device is lost
 *   amd      -66                             every call succeeds, and only events tell
 *   intel    -5, with a log                  events stay submitted until a wait finds the hang; then commands give -5,
 *                                            and clFinish succeeds
 *   mesa     CL_BUILD_PROGRAM_FAILURE        events and blocking calls give -5, clFinish succeeds, new queues work
 *   nvidia   -9999                           events and blocking calls give -5, and clFinish -36
 *   apple    -48, as the kernels are made    as with amd
 *   none     CL_BUILD_PROGRAM_FAILURE        every call on a queue gives -36
 *
 * With nvidia, a non-blocking transfer waits for its queue unless the host memory is a mapped CL_MEM_ALLOC_HOST_PTR
 * buffer. With apple, profiling times count ticks of 125/3 ns. */
#ifndef KILN_FAKE_VENDORS_H
#define KILN_FAKE_VENDORS_H

#include "imitation.h"

#include <stdbool.h>

typedef struct vendor {
    const char *key;
    const char *name;
    const char *platform;
    cl_uint id;
    cl_int build_error;
    cl_int kernel_error;
    /* These errors apply once the device is lost. */
    cl_int enqueue_error;
    cl_int blocking_error;
    cl_int finish_error;
    cl_int event_state;
    bool finds_hangs_in_waits;
    bool new_queues_work;
    bool blocks_on_pageable_memory;
    double nanoseconds_per_tick;
} vendor;

/* A vendor without a name means that none is imitated. */
const vendor *current_vendor(void);

/* What is to become of a command. */
typedef struct fate {
    cl_int error; /* The result of the call. */
    cl_int state; /* The state of its event. The command runs only if this is CL_COMPLETE. */
} fate;

fate fate_of_command(cl_command_queue queue, bool blocking);
void note_event(cl_event event, cl_int state);
void note_queue(cl_command_queue queue);

/* CL_COMPLETE where the real driver's answer holds. */
cl_int state_of_event(cl_event event);

/* The results of the two waits, or CL_SUCCESS where the real driver's holds. */
cl_int wait_for_events(cl_uint count, const cl_event *events);
cl_int wait_for_queue(void);

/* A size of 0 forgets the memory. */
void note_page_locked(const void *memory, size_t size);
bool transfer_blocks(const void *memory);

void note_written(cl_mem buffer, bool is_written);
bool was_written(cl_mem buffer);

#endif
