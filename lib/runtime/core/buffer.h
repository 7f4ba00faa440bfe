/* The state behind a buffer. */
#ifndef KN_RUNTIME_CORE_BUFFER_H
#define KN_RUNTIME_CORE_BUFFER_H

#include "runtime/core/queue.h"

#include <kiln/buffer.h>

typedef struct kn_buffer {
    kn_link link;
    kiln_buffer *self;
    kiln_context *context;
    cl_mem handle;
    uint64_t bytes;
    bool in_place; /* The memory belongs to the application. */
    bool is_adopted;
    /* These locate the bytes, so that overlap between buffers can be detected. `start` is an offset in `root`, which is
     * never a sub-buffer. If `root` is NULL, `start` is a host address. */
    cl_mem root;
    uint64_t start;
    /* When debugging, `handle` is the middle of `root`, which has this many guard bytes on each side. It is 0 in a
     * view, in an adopted buffer, and where the device's limit leaves no room. */
    uint64_t guard_bytes;
    cl_mem cover;            /* A sub-buffer over all of `handle`, or NULL. The lock of the ended views guards this. */
    struct kn_buffer *whole; /* A view holds a reference to the buffer that owns its memory. Others have NULL. */
    uint64_t views;          /* The number of such references. The context's lock guards this and `has_ended`. */
    bool has_ended;          /* The handle is gone, and the state stays for the views. */
} kn_buffer;

/* Creates a buffer from `fields`, and adds it to its context. It takes over one reference to `handle`, and with
 * guard bytes one to `root`, and releases those if it fails. */
kiln_status kn_buffer_register(kiln_buffer **buffer, const kn_buffer *fields);

/* Returns NULL for a handle that is NULL or has ended. */
cl_mem kn_buffer_memory(const kiln_buffer *buffer);

kiln_status kn_buffer_check_fit(const char *op, const kn_buffer *buffer, uint64_t offset, uint64_t bytes);

/* Gets the buffer's cl_mem, after checking that the buffer is of the queue's context and contains the range. */
kiln_status kn_check_range(const char *op, cl_mem *memory, const kn_queue *queue, const kiln_buffer *buffer,
                           uint64_t offset, uint64_t bytes);

/* These serve buffers and images alike. kn_map_end ends the command of a blocking map, and unmaps if that fails. */
kiln_status kn_map_end(kn_command *command, kn_queue *queue, cl_int error, cl_mem object, void **memory);
kiln_status kn_unmap(kn_queue *queue, cl_mem object, void **memory, const char *op);

kiln_status kn_map_flags(const char *op, cl_map_flags *flags, kiln_access access);

#endif
