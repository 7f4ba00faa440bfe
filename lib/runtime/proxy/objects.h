/* The proxy's stand-ins for the child's objects, and what its files share. */
#ifndef KN_RUNTIME_PROXY_OBJECTS_H
#define KN_RUNTIME_PROXY_OBJECTS_H

#include "runtime/common/box.h"
#include "runtime/common/query.h"
#include "runtime/common/worker.h"
#include "runtime/proxy/proxy.h"

#define KN_CHILD_ENDED CL_DEVICE_NOT_AVAILABLE

enum {
    KN_KERNEL_NAME_BYTES = 64,
    KN_KNOWN_SHAPES = 16,
    /* From this size on, a second copy of some bytes costs more than a second exchange with the child. */
    KN_DIRECT_BYTES = 128 << 10,
    KN_PIECE_BYTES = 1 << 20
};

/* Every handle points at one of these, or at a struct that starts with one. */
typedef struct kn_object {
    kn_link link;
    kn_proxy *proxy;
    kn_remote remote;
    uint8_t platform;
    bool is_memory;
} kn_object;

/* A buffer, a view or an image. The proxy's lock guards what changes. */
typedef struct kn_proxy_memory {
    kn_object object;
    size_t users; /* The handle, and the background transfers. The last one releases the child's object. */
    size_t holds; /* The users have one together, and each view and each unfinished command has one. */
    size_t background_transfers; /* Those of its views count here too. */
    struct kn_proxy_memory *parent;
    size_t offset; /* In the parent. */
    cl_mem_flags flags;
    size_t element_bytes;
    kn_shared_block *block; /* The shared memory in which it lies, or NULL. A view has its parent's. */
    uint32_t accepted;      /* A bit for each kind of command that the driver has accepted for it. */
    kn_link mappings;
    /* Drivers confuse or refuse maps that overlap, so a direct transfer's map is a buffer's only one. Those of its
     * views count here too. */
    size_t maps_in_place;
    bool has_direct_transfer;
} kn_proxy_memory;

/* The proxy's lock guards `holds`. The rest is guarded by whatever lets the caller set arguments. */
typedef struct kn_proxy_kernel {
    kn_object object;
    size_t holds;
    char name[KN_KERNEL_NAME_BYTES];
    bool is_trusted;
    kn_bytes arguments; /* Those that were set since the last launch, as the child reads them. */
    kn_bytes memories;  /* The kn_proxy_memory that they name. */
    uint64_t shape;     /* A hash of their sizes. */
    uint64_t accepted[KN_KNOWN_SHAPES];
} kn_proxy_kernel;

/* The proxy's lock guards what changes. */
typedef struct kn_proxy_event {
    size_t holds;
    kn_proxy *proxy;
    struct kn_proxy_queue *queue; /* This is NULL once the command has ended. */
    uint64_t number;
    _Atomic cl_int state;
    bool was_refused;
    bool is_gate;
    bool is_copying;       /* The transfer behind the gate is using the application's memory. */
    cl_int transfer_state; /* The outcome of that transfer. */
    uint64_t ticks[3];
    kn_proxy_kernel *kernel;
    kn_shared_block *block;
    size_t memory_count;
    kn_proxy_memory *memories[];
} kn_proxy_event;

/* The proxy's lock guards what changes. */
typedef struct kn_proxy_queue {
    kn_object object;
    cl_command_queue_properties properties;
    cl_context context;
    kn_mutex gate_lock; /* Keeps the copier's jobs in the order of their gates, and guards making `second`. */
    kn_worker copier;
    cl_command_queue second;
    kn_shared_block *outcomes;
    uint64_t submitted;
    uint64_t ended;
    size_t reserved; /* Commands that have their room, and are waiting for a seat. */
    kn_proxy_event *unfinished[KN_OUTCOMES];
} kn_proxy_queue;

struct kn_proxy {
    kn_channel channel;
    kn_shared_heap heap;
    kn_patience patience;
    double answer_seconds;
    kn_loading loading; /* It keeps the driver's name, and the loader's. */
    kn_object platforms[KN_MAX_PLATFORMS];

    /* kn_proxy_serve sets these. */
    kn_object *device;
    bool shares_every_buffer;
    bool shares_host_buffers;
    bool needs_locked_pages;
    double tick_seconds;

    kn_mutex lock; /* Guards the fields below. It is not held while waiting for an answer. */
    kn_condition copy_ended;
    kn_link devices;
    kn_link queues;
    bool has_loss; /* The loss has been described, and every unfinished command has failed. */
    kn_proxy_loss loss;
};

const kn_cl *kn_proxy_calls(void);

/* Each adds its file's calls to the table. */
void kn_proxy_add_device_calls(kn_cl *table);
void kn_proxy_add_queue_calls(kn_cl *table);
void kn_proxy_add_memory_calls(kn_cl *table);
void kn_proxy_add_transfer_calls(kn_cl *table);
void kn_proxy_add_copy_calls(kn_cl *table);
void kn_proxy_add_map_calls(kn_cl *table);
void kn_proxy_add_program_calls(kn_cl *table);
void kn_proxy_add_launch_calls(kn_cl *table);

/* calls.c. Each call goes to the process and the platform of `via`. */

static inline kn_object *kn_object_of(void *handle)
{
    return handle;
}

static inline kn_remote kn_remote_of(void *handle)
{
    return handle ? kn_object_of(handle)->remote : 0;
}

static inline kn_side kn_side_at(cl_mem memory, const size_t origin[3], size_t row_pitch, size_t slice_pitch)
{
    return (kn_side){kn_remote_of(memory), {origin[0], origin[1], origin[2]}, row_pitch, slice_pitch};
}

/* Makes a call and waits for it. `input`, if there is any, becomes its data. `value` may be NULL. */
cl_int kn_proxy_call(const kn_object *via, kn_request_kind kind, kn_call call, kn_span input, uint64_t *value);

/* Makes a call that fills its data, and gives that to the query. */
cl_int kn_proxy_ask(const kn_object *via, kn_request_kind kind, kn_call call, kn_query query);

/* Returns zeroed memory of this size, which starts with an object of the same process and platform, or NULL. */
void *kn_proxy_new(const kn_object *via, size_t size, cl_int *error);

/* Makes a call that creates an object, and returns the stand-in of this size, or NULL. */
void *kn_proxy_create(const kn_object *via, size_t size, kn_request_kind kind, kn_call call, kn_span input,
                      cl_int *error);

/* Releases the child's object, and leaves the stand-in. */
cl_int kn_proxy_release(const kn_object *object, kn_request_kind kind);

/* Returns the error for a block that could not be had. */
cl_int kn_proxy_shortage(const kn_proxy *proxy);

/* commands.c */

typedef struct kn_order {
    kn_request_kind kind;
    kn_span body;
    kn_span rest;
    kn_proxy_memory *const *memories;
    size_t memory_count;
    kn_proxy_kernel *kernel;
    kn_shared_block *block; /* It is given back when the command has ended, or has been refused. */
    bool is_novel;          /* The caller wants to know whether the driver accepts it. */
    bool is_awaited;        /* The caller will pass the event to kn_proxy_await_own. */
} kn_order;

/* `event` may be NULL. */
cl_int kn_proxy_enqueue(cl_command_queue queue, const kn_order *order, cl_event *event);

/* Waits for an awaited command. If the driver has refused it, this releases and clears the event, and returns why. */
cl_int kn_proxy_await_own(cl_command_queue queue, cl_event *event);

/* Waits for the queue's commands below `end`. It fails only if the child has ended. */
cl_int kn_proxy_await(kn_proxy_queue *queue, uint64_t end);

/* Ends the commands whose outcomes have come. The caller holds the proxy's lock. */
void kn_proxy_collect(kn_proxy_queue *queue);

void kn_proxy_event_release(cl_event event);

static inline kn_proxy_event *kn_event_of(cl_event event)
{
    return (void *)event;
}

static inline kn_proxy_memory *kn_root_of(kn_proxy_memory *memory)
{
    return memory->parent ? memory->parent : memory;
}

/* Drops one user. */
cl_int kn_proxy_memory_release(kn_proxy_memory *memory);

/* These drop one hold, under the proxy's lock, and accept NULL. */
void kn_proxy_memory_drop(kn_proxy_memory *memory);
void kn_proxy_kernel_drop(kn_proxy_kernel *kernel);

/* transfers.c */

/* A transfer as Kiln asks for it. */
typedef struct kn_proxy_transfer {
    kn_request_kind kind;
    kn_proxy_memory *memory;
    kn_side place; /* On the device. Its `memory` is not used. */
    size_t extent[3];
    char *host;
    size_t row_pitch; /* On the host. Either may be 0 for no padding. */
    size_t slice_pitch;
} kn_proxy_transfer;

static inline size_t kn_transfer_bytes(const kn_proxy_transfer *transfer)
{
    return transfer->memory->element_bytes * transfer->extent[0] * transfer->extent[1] * transfer->extent[2];
}

/* Queues a transfer whose host memory lies at this address of the child's. `order` has the last three fields. */
cl_int kn_proxy_enqueue_transfer(cl_command_queue queue, const kn_proxy_transfer *transfer, kn_remote host,
                                 kn_order order, cl_event *event);

/* Does a transfer with any host memory, and waits for it. The event gets the first failure of any of its commands. */
cl_int kn_proxy_transfer_now(cl_command_queue queue, const kn_proxy_transfer *transfer, cl_event *event);

/* background.c: queues such a transfer, and returns at once. */
cl_int kn_proxy_transfer_later(cl_command_queue handle, const kn_proxy_transfer *transfer, cl_event *event);

/* maps.c */

/* Queues a KN_MAP or a KN_UNMAP of a buffer that lies in shared memory. */
cl_int kn_proxy_enqueue_map(cl_command_queue queue, kn_request_kind kind, kn_proxy_memory *buffer, const kn_box *bytes,
                            cl_map_flags flags, bool is_awaited, cl_event *event);

/* Frees the mappings that were never unmapped. */
void kn_proxy_mappings_free(kn_proxy_memory *memory);

#endif
