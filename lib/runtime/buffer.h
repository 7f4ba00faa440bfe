/* The state behind a buffer. */
#ifndef KN_RUNTIME_BUFFER_H
#define KN_RUNTIME_BUFFER_H

#include "runtime/context.h"

#include <kiln/buffer.h>

struct kiln_buffer {
    kn_link link;
    kiln_context *context;
    cl_mem handle;
    uint64_t bytes;
    bool in_place; /* the memory is the application's */
};

/* Makes a buffer like `fields`, and gives it to its context. It takes over one reference to the handle, which it
 * releases if it fails. */
kiln_status kn_buffer_register(kiln_buffer **buffer, const kiln_buffer *fields);

/* That the queue can take work, and that the range lies within a buffer of its context. */
kiln_status kn_check_range(const char *op, kiln_queue *queue, const kiln_buffer *buffer, uint64_t offset,
                           uint64_t bytes);

kiln_status kn_map_flags(const char *op, cl_map_flags *flags, kiln_access access);

void kn_buffers_destroy(kiln_context *context);

#endif
