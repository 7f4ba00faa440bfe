/* What transfers of padded rows have in common, whether they are a buffer's or an image's. */
#ifndef KN_RUNTIME_CORE_PITCHED_H
#define KN_RUNTIME_CORE_PITCHED_H

#include "runtime/common/box.h"
#include "runtime/core/queue.h"

/* A transfer between the host and the device. */
typedef struct kn_transfer {
    const char *op;
    bool is_read;
    bool blocking;
} kn_transfer;

/* A box that lies within its buffer. */
typedef struct kn_buffer_box {
    cl_mem memory;
    kn_box box;
} kn_buffer_box;

/* Turns the application's pitches into those of a valid kn_box, or fails. No count may be 0. The messages put `prefix`
 * before a pitch's name. */
kiln_status kn_box_resolve(const char *op, const char *prefix, kn_box *box);

/* Works like kn_box_resolve, for a box that OpenCL's rectangle commands are to move in this buffer. */
kiln_status kn_buffer_box_resolve(const char *op, const char *prefix, kn_box *box, const kiln_buffer *buffer);

/* Readies a box for a copy. Where the driver cannot copy with a sub-buffer, the box becomes one of its parent. */
kiln_status kn_buffer_box_prepare(const char *op, kiln_context *context, kn_buffer_box *bytes);

/* Borrows a scratch buffer for a box of this size with no padding, ready for a copy. A failure leaves none on loan. */
kiln_status kn_buffer_box_borrow(const char *op, kn_queue *queue, kiln_buffer **scratch, kn_buffer_box *packed,
                                 const kn_box *size);

/* Queues a copy between boxes of one size, which are ready for it. */
kiln_status kn_buffer_box_copy(const char *op, kn_queue *queue, const kn_buffer_box *to, const kn_buffer_box *from);

/* Begins the transfer's command, and returns the host memory for the driver's call. `box` lies at the start of `host`,
 * and is changed to describe the result. */
void *kn_transfer_begin(kn_command *command, kn_queue *queue, const kn_transfer *transfer, void *host, kn_box *box);

#endif
