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
    int rank; /* 0 to KILN_MAX_RANK */
    int64_t offset;
    int64_t shape[KILN_MAX_RANK];
    int64_t strides[KILN_MAX_RANK]; /* may be negative, and in an input zero */
} kiln_tensor;

/* A row-major view from the start of the buffer. A bad rank or shape is reported by the op that gets it. */
KILN_API kiln_tensor kiln_tensor_dense(kiln_buffer *buffer, kiln_type type, int rank, const int64_t *shape);

/* Makes a buffer and a row-major view of it. `contents` is copied, or NULL. */
KILN_API kiln_status kiln_tensor_create(kiln_context *context, kiln_tensor *tensor, kiln_type type, int rank,
                                        const int64_t *shape, const void *contents);

/* Destroys the tensor's buffer, and so ends every view of it. It accepts a tensor that has none, or whose buffer
 * has ended already: through a copy, or with its context. */
KILN_API void kiln_tensor_destroy(kiln_tensor *tensor);

/* Both move all the elements, which the host has packed in row-major order, and wait as kiln_write and kiln_read do.
 * `host_bytes` is the size of the host's array, which must be enough. A view that is not packed itself goes through
 * kiln_convert, and so may need its program. */
KILN_API kiln_status kiln_tensor_write(kiln_queue *queue, const kiln_tensor *to, const void *from, size_t host_bytes);
KILN_API kiln_status kiln_tensor_read(kiln_queue *queue, void *to, const kiln_tensor *from, size_t host_bytes);

/* Bytes in an element; 0 for a value that is no type. */
KILN_API size_t kiln_type_size(kiln_type type);

/* Such as "f32". The text is static. */
KILN_API const char *kiln_type_name(kiln_type type);

#ifdef __cplusplus
}
#endif

#endif
