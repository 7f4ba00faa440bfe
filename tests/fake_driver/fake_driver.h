/* A real ICD that passes its work to PoCL, and misbehaves on request.
 *
 * FAKE_FAULTS lists what is wrong with it; it is read at each call, and a helper has it as it was at its start.
 *   crash-listing, hang-listing       as it is asked for its platform
 *   crash-opening, hang-opening       as a context is made
 *   full                              no buffer can be made
 *   no-arg-info                       it will not describe a kernel's arguments
 *   crash-compiler, hang-compiler     on source that holds the text of FAKE_BREAKER, or else BREAKS_THE_COMPILER
 *   refuse-compiling                  likewise, in the way of its vendor
 *   crash-binary, hang-binary         on a binary that has code for groups of 7
 *   wrong                             every read has a bit flipped
 *   garbled                           every read of a result has a bit flipped in each of its middle 8 bytes, so that
 *                                     the error is beyond rounding in any type
 *   blank-maps                        the first quarter of what is mapped for reading is zeros
 *   striped-maps                      every second pair of floats that is mapped for reading is four times too large
 *   miscompile                        it reads "MISCOMPILED 0" in a source as "MISCOMPILED 1"
 *   new-version                       it has been updated
 *   refuse-binaries                   as late as it can: when the kernels are made
 *   constant-times                    every command has the times 0, 1, 2 and 3, and the measuring kernels do run
 *   slow                              a launch takes ten times as long
 *   layered                           it is OpenCLOn12
 *   icd2                              its table is not to be called through, as in cl_khr_icd 2.0
 *
 * With FAKE_LAST_LAUNCH=N, the device is lost after that many launches. These faults change that:
 *   reset                             it is back once a context is made
 *   crash-launching, hang-launching   in place of the loss
 *
 * For another device's limits, see imitation.h; for several cards, cards.h; and for the ways in which real drivers
 * fail, vendors.h. endings.h has more ways to end or hang a process, and clock.h what Kiln measures.
 * dry/dry.h has a device that counts what the kernels do, in place of PoCL.
 *
 * Wine's loader takes no ICD of Windows. There fake_driver_replace puts the same functions into a table of the
 * loader's, which reaches this process alone.
 */
#ifndef KILN_FAKE_DRIVER_H
#define KILN_FAKE_DRIVER_H

#include <stdatomic.h>
#include <stdbool.h>

#define FAKE_POCL "libpocl.so.2"

/* A test gives one of these to the library's `fake_driver_use`. The process of an isolated driver maps it from the file
 * that FAKE_STATE names. */
typedef struct fake_state {
    atomic_long calls;        /* The number of calls so far that can fail. */
    atomic_long failing_call; /* The number of the call that is to fail, or 0 for none. */
    atomic_long commands;
    atomic_long failing_command; /* The number of a command to accept and not run, which only its event shows. */
    atomic_long failing_waits;   /* So many of the next waits for events fail at once. */
    atomic_int failure;          /* The error code of that call or command. */
    atomic_bool lost;            /* While this is set, all work on a queue fails in the vendor's way. */
    atomic_bool hang_found;
    atomic_long blocked_transfers; /* Non-blocking transfers that blocked. */
    atomic_long references;        /* Creates and retains, less releases. */
    atomic_long builds;
    atomic_llong last_launch_nanoseconds; /* The time of the last launch whose profile was queried. */
    atomic_long binaries_seen;
    atomic_uintptr_t scribbled; /* The driver's own cl_mem whose second 8 bytes every launch overwrites, or 0. */
    atomic_bool holds_builds;   /* While this is set, no build ends. */
    atomic_long held_builds;
} fake_state;

/* The library's own name for it. */
extern fake_state *fake_driver;

#endif
