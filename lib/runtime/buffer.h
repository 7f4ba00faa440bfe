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

void kn_buffers_destroy(kiln_context *context);

#endif
