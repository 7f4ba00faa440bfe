/* A tensor is a view of a buffer. Copy and change it freely: the copies share the buffer. */
#ifndef KILN_TENSOR_H
#define KILN_TENSOR_H

#include <kiln/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_MAX_RANK 8

typedef enum kiln_type {
    KILN_U8 = 1,
    KILN_I8 = 2,
    KILN_U16 = 3,
    KILN_I16 = 4,
    KILN_U32 = 5,
    KILN_I32 = 6,
    KILN_U64 = 7,
    KILN_I64 = 8,
    KILN_F16 = 9,
    KILN_F32 = 10,
    KILN_F64 = 11
} kiln_type;

/* Element (i, j, ...) lies at offset + i * strides[0] + j * strides[1] + ..., counted in elements. */
typedef struct kiln_tensor {
    kiln_buffer *buffer;
    kiln_type type;
    int rank; /* The rank is 0 to KILN_MAX_RANK. */
    int64_t offset;
    int64_t shape[KILN_MAX_RANK];
    int64_t strides[KILN_MAX_RANK]; /* A stride may be negative. In an input it may be zero too. */
} kiln_tensor;

/* Gives a row-major view from the start of the buffer, which may be NULL for an op's check. A bad rank or shape is
 * reported by the op that gets the view. */
KILN_API kiln_tensor kiln_tensor_dense(kiln_buffer *buffer, kiln_type type, int rank, const int64_t *shape);

/* Makes a buffer and a row-major view of it, for kiln_tensor_destroy. `contents` is copied, unless it is NULL. */
KILN_API kiln_status kiln_tensor_create(kiln_context *context, kiln_tensor *tensor, kiln_type type, int rank,
                                        const int64_t *shape, const void *contents);

/* Prepares a tensor for an application's own kernel. `view` gets the same elements, shape and strides, on a new view of
 * the buffer (see kiln_buffer_create_view) that covers only the bytes that the tensor reaches. That view starts on the
 * device's alignment, at or just before the tensor's lowest element, so pass the kernel view->offset as well as
 * view->buffer. End it with kiln_tensor_destroy, which leaves `tensor` alone, and may follow the launch at once. `view`
 * may be `tensor` itself. After a failure it has no buffer. */
KILN_API kiln_status kiln_tensor_create_view(kiln_tensor *view, const kiln_tensor *tensor);

/* Destroys the tensor's buffer, and so ends every tensor on that buffer. It accepts a tensor that has no buffer, or
 * whose buffer has already ended, through a copy of the tensor or with its context. */
KILN_API void kiln_tensor_destroy(kiln_tensor *tensor);

/* These copy all the elements to or from a packed row-major array on the host, and wait as kiln_write and kiln_read do.
 * `host_bytes` is the size of that array, which must be enough. A view that is not packed itself goes through
 * kiln_convert, and so may need that op's program. */
KILN_API kiln_status kiln_tensor_write(kiln_queue *queue, const kiln_tensor *to, const void *from, size_t host_bytes);
KILN_API kiln_status kiln_tensor_read(kiln_queue *queue, void *to, const kiln_tensor *from, size_t host_bytes);

/* Gives the bytes in an element, or 0 for a value that is no type. */
KILN_API size_t kiln_type_size(kiln_type type);

/* Gives a static name such as "f32". */
KILN_API const char *kiln_type_name(kiln_type type);

#ifdef __cplusplus
}
#endif

#endif
