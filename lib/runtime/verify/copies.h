/* The host's copies of a launch's memory. A snapshot is one block with all the buffers and images among the arguments,
 * in which those that overlap on the device overlap in the same way. */
#ifndef KN_RUNTIME_VERIFY_COPIES_H
#define KN_RUNTIME_VERIFY_COPIES_H

#include "runtime/host/host.h"
#include "runtime/program/program.h"

/* Where an argument lies in every snapshot. All is 0 for one that has no memory. */
typedef struct kn_place {
    size_t offset;
    size_t bytes;
    size_t leader;        /* The first of the arguments that overlap this one, directly or through others. */
    size_t region_offset; /* The region holds all of those. */
    size_t region_bytes;
    bool is_written; /* The kernel's signature lets it write there. */
} kn_place;

typedef struct kn_copies {
    const kiln_arg *args;
    size_t count;
    kn_place *places;
    size_t bytes;
    kn_bytes blocks;
    unsigned char *before; /* The arguments as the launch found them. */
    unsigned char *device; /* Those that may be written, as the device left them. */
    unsigned char *host;   /* The arguments as the host left them. */
    unsigned char *varied; /* The same, after a run that was varied. */
} kn_copies;

/* Allocates the snapshots. Release the copies whether or not this succeeds. */
kiln_status kn_copies_make(kn_copies *copies, const host_kernel *code, const kiln_arg *args);
void kn_copies_release(kn_copies *copies);

/* These wait for the queue, and fill `before` and `device`. The second takes the launch's arguments, or stand-ins. */
kiln_status kn_copies_read_before(const kn_copies *copies, kn_queue *queue);
kiln_status kn_copies_read_device(const kn_copies *copies, kn_queue *queue, const kiln_arg *args);

/* Stand-ins are arguments on new memory of the device, with the contents of `before`. */
typedef struct kn_stand_ins {
    kiln_arg *args;
    kiln_buffer **regions;
} kn_stand_ins;

/* Start from {0}, and release the stand-ins whether or not this succeeds. */
kiln_status kn_stand_ins_make(kn_stand_ins *made, const kn_copies *copies, kn_queue *queue);
void kn_stand_ins_release(kn_stand_ins *made, const kn_copies *copies);

#endif
