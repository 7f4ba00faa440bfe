/* A buffer is device memory that belongs to a context. Sizes and offsets count bytes, and any size may be zero. */
#ifndef KILN_BUFFER_H
#define KILN_BUFFER_H

#include <kiln/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_buffer kiln_buffer;

typedef enum kiln_placement {
    KILN_PLACE_DEVICE = 0, /* The memory is where kernels reach it fastest. */
    KILN_PLACE_HOST = 1,   /* The memory is where kiln_map needs no copy, even on Mali. */
    /* For a buffer that the application seldom reads, writes or maps. An isolated driver keeps it in its own memory,
     * where new pages cost less and a transfer costs one more copy. Elsewhere it is KILN_PLACE_DEVICE. No image takes
     * it. */
    KILN_PLACE_KERNELS = 2
} kiln_placement;

typedef struct kiln_buffer_params {
    size_t size;
    kiln_placement placement;
    const void *contents; /* Kiln copies these bytes before the call returns. NULL leaves the buffer undefined. */
} kiln_buffer_params;

#define KILN_BUFFER_PARAMS_INIT                                                                   \
    {                                                                                             \
        KILN_FIELD_(size, sizeof(kiln_buffer_params)), KILN_FIELD_(placement, KILN_PLACE_DEVICE), \
            KILN_FIELD_(contents, NULL)                                                           \
    }
KILN_API size_t kiln_buffer_params_init(kiln_buffer_params *params, size_t size);

/* A size over the device's max_buffer_bytes is KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_buffer_create(kiln_context *context, kiln_buffer **buffer, uint64_t bytes,
                                        const kiln_buffer_params *params);

/* Any device that shares host memory can use a block in place if it has this alignment and a multiple of 64 bytes. */
#define KILN_HOST_ALIGNMENT 4096

/* Creates a buffer from the application's memory. It uses that memory in place where the device and the alignment
 * allow, and otherwise copies it. So that both cases work, leave the memory alone until the buffer is destroyed, and
 * fetch results with kiln_map or kiln_read. The read may go into that same memory. Unless the context
 * is debugging, the host device uses any memory in place. An isolated driver never does; use kiln_map. */
KILN_API kiln_status kiln_buffer_wrap(kiln_context *context, kiln_buffer **buffer, void *memory, uint64_t bytes);

/* Creates a view: a buffer that stands for `bytes` of another, from `offset` on, and copies nothing. It works wherever
 * a buffer does, and a kernel sees its first byte at index 0. The other buffer may be wrapped, adopted or a view
 * itself. The two may be destroyed in either order; the memory is in use, wrapped memory too, until both are.
 *
 * A range outside the buffer is KILN_ERR_INVALID_ARGUMENT, and an offset that is no multiple of the device's
 * buffer_alignment is KILN_ERR_UNSUPPORTED. kiln_tensor_create_view takes any offset. OpenCL does not define the result
 * if one launch gets two different buffers that overlap, and writes to either. */
KILN_API kiln_status kiln_buffer_create_view(kiln_buffer *buffer, kiln_buffer **view, uint64_t offset, uint64_t bytes);

/* Queued work that uses the buffer still completes. For a buffer wrapped in place, this waits for every queue. */
KILN_API void kiln_buffer_destroy(kiln_buffer **buffer);

KILN_API uint64_t kiln_buffer_size(const kiln_buffer *buffer);
KILN_API bool kiln_buffer_in_place(const kiln_buffer *buffer);
KILN_API kiln_context *kiln_buffer_context(const kiln_buffer *buffer); /* Returns NULL for a destroyed buffer. */

/* Tells whether two buffers have bytes in common. They do if they are the same buffer, wrap the same memory in place,
 * or are overlapping parts of one buffer, whether as views or by adoption. Unless `offset` is NULL, it receives the
 * start of `other`, counted from the start of `buffer`. */
KILN_API bool kiln_buffer_shares_memory(const kiln_buffer *buffer, int64_t *offset, const kiln_buffer *other);

/* Both wait for the queue's earlier work, and return once the host memory is free to use. */
KILN_API kiln_status kiln_write(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from, uint64_t bytes);
KILN_API kiln_status kiln_read(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes);

/* Both return without waiting for the device. Leave the host memory alone until a later fence on the queue has passed,
 * or a later wait has returned. */
KILN_API kiln_status kiln_write_async(kiln_queue *queue, kiln_buffer *to, uint64_t offset, const void *from,
                                      uint64_t bytes);
KILN_API kiln_status kiln_read_async(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes);

/* Queues a copy. The two ranges must not overlap. */
KILN_API kiln_status kiln_copy(kiln_queue *queue, kiln_buffer *to, uint64_t to_offset, kiln_buffer *from,
                               uint64_t from_offset, uint64_t bytes);

/* Queues a fill with a pattern of 1, 2, 4 ... 128 bytes. The offset and the length are multiples of that size. */
KILN_API kiln_status kiln_fill(kiln_queue *queue, kiln_buffer *to, uint64_t offset, uint64_t bytes, const void *pattern,
                               size_t pattern_bytes);

typedef enum kiln_access {
    KILN_ACCESS_READ = 1,
    KILN_ACCESS_OVERWRITE = 2, /* The old contents of the range are discarded. */
    KILN_ACCESS_READ_WRITE = 3
} kiln_access;

/* Waits for the queue's earlier work, and maps a range of the buffer into host memory until kiln_unmap. No kernel may
 * use the buffer meanwhile. An empty range maps to NULL, which kiln_unmap accepts. */
KILN_API kiln_status kiln_map(kiln_queue *queue, void **memory, kiln_buffer *buffer, uint64_t offset, uint64_t bytes,
                              kiln_access access);
KILN_API kiln_status kiln_unmap(kiln_queue *queue, void **memory, kiln_buffer *buffer);

/* Lends a buffer of at least this size, with undefined contents, for work on this queue alone. Return it as soon as
 * that work is queued: the queue runs in order, so the next borrower cannot disturb it. */
KILN_API kiln_status kiln_scratch_borrow(kiln_queue *queue, kiln_buffer **scratch, uint64_t bytes);
KILN_API void kiln_scratch_return(kiln_queue *queue, kiln_buffer **scratch);

#ifdef __cplusplus
}
#endif

#endif
