/* What the files of the host device share. Kiln checks arguments before it calls a driver, so these calls do not. */
#ifndef KN_RUNTIME_HOST_OBJECTS_H
#define KN_RUNTIME_HOST_OBJECTS_H

#include "runtime/common/query.h"
#include "runtime/host/pool.h"

enum {
    KN_HOST_MAX_GROUP = 4096,
    KN_HOST_LOCAL_BYTES = 1 << 20
};

/* Each file puts its own calls into the table. */
void kn_host_add_device_calls(kn_cl *table);
void kn_host_add_queue_calls(kn_cl *table);
void kn_host_add_memory_calls(kn_cl *table);
void kn_host_add_image_calls(kn_cl *table);
void kn_host_add_transfer_calls(kn_cl *table);
void kn_host_add_kernel_calls(kn_cl *table);
void kn_host_add_launch_calls(kn_cl *table);

/* Returns the new object, and reports that memory has run out if it is NULL. */
void *kn_host_created(void *object, cl_int *error);

/* device.c: returns the floats in a vector register. */
cl_uint kn_host_vector_width(void);

/* queue.c */

/* The arguments that all calls which enqueue a command have. */
typedef struct kn_host_request {
    cl_command_queue queue;
    cl_uint awaited_count;
    const cl_event *awaited;
    cl_event *event;
    cl_bool blocking;
} kn_host_request;

/* Returns a marker with room for a task, which is not zeroed, or NULL if memory runs out. It must then be enqueued. */
cl_event kn_host_command_create(const kn_host_request *request, size_t task_bytes);
cl_int kn_host_enqueue(const kn_host_request *request, cl_event command);
cl_int kn_host_enqueue_marker(const kn_host_request *request);

/* memory.c */

/* A buffer, a sub-buffer or an image. */
struct _cl_mem {
    atomic_uint references;
    cl_mem_flags flags;
    unsigned char *start;
    size_t bytes;
    kn_host_block own;
    cl_mem parent;
    host_image image;
};

/* The memory is `wrapped` if that is not NULL. The result is NULL if memory runs out. */
cl_mem kn_host_memory_create(cl_mem_flags flags, size_t bytes, void *wrapped);

/* Both accept NULL. */
void kn_host_memory_retain(cl_mem memory);
void kn_host_memory_release(cl_mem memory);

/* transfer.c */

/* One side of a transfer. `memory` is NULL for the application's. */
typedef struct kn_host_box {
    cl_mem memory;
    unsigned char *start;
    size_t row_pitch;
    size_t slice_pitch;
} kn_host_box;

/* An extent counts the bytes of a row, the rows and the slices. A pitch of 0 means that there are no gaps. */
cl_int kn_host_enqueue_copy(const kn_host_request *request, kn_host_box to, kn_host_box from, const size_t extent[3]);

/* The size of the pattern is a power of two up to HOST_ALIGNMENT. */
cl_int kn_host_enqueue_fill(const kn_host_request *request, kn_host_box to, kn_span pattern, const size_t extent[3]);

/* image.c */

struct _cl_sampler {
    uint64_t bits;
};

/* kernel.c */

typedef struct kn_host_argument {
    size_t offset; /* Of its value, in the kernel's `values`. */
    cl_mem memory;
    size_t local_bytes;
} kn_host_argument;

struct _cl_kernel {
    atomic_uint references;
    const host_kernel *code;
    bool flushes_denormals;
    _Atomic double seconds_per_weight; /* This is 0 until a launch has ended. launch.c defines the weight. */
    unsigned char *values;
    size_t value_bytes;
    kn_host_argument arguments[];
};

void kn_host_kernel_release(cl_kernel kernel);

#endif
