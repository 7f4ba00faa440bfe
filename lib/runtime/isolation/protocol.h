/* What the application and the driver's process say to each other.
 *
 * The application writes requests into a ring in shared memory, and the child reads them in order. A *command* puts
 * work on a queue, and its outcome appears later among that queue's outcomes. A *call* is answered at a seat, where its
 * caller waits. The child may run several calls at once, so a long one holds up nobody else.
 *
 * Both processes come from one build, so nothing here is a stored format. The child trusts the application. The
 * application trusts nothing: it keeps its own copy of all that it has written, and a kn_remote is only a number to
 * it. */
#ifndef KN_RUNTIME_ISOLATION_PROTOCOL_H
#define KN_RUNTIME_ISOLATION_PROTOCOL_H

#include "base/error.h"
#include "os/os.h"

#include <stdatomic.h>

#define KN_DRIVE_ARGUMENT "--drive"

enum {
    KN_PROTOCOL = 0x4b440001 + 0x100 * sizeof(void *),
    KN_SEATS = 256, /* This many threads can wait at once. Any more wait for a seat first. */
    KN_RING_BYTES = 1 << 17,
    KN_MAX_REQUEST_BYTES = 1 << 13,
    KN_OUTCOMES = 256, /* A queue has at most this many commands whose outcome the application has not read. */
    KN_MAX_PATTERN_BYTES = 128,
    KN_CLBLAST_BUFFERS = 4,
    KN_LINE_BYTES = 64
};

/* An OpenCL object of the child's, or an address in its memory. */
typedef uintptr_t kn_remote;

/* The child reads this from its channel as it starts. */
typedef struct kn_hello {
    uint32_t protocol;
    char version[28];
    int64_t memory; /* The name of the kn_control. */
    int64_t bell;
} kn_hello;

/* A seal is written last. It shows that the other fields are complete, and are what the child meant. It is never 0. */
static inline uint64_t kn_seal(uint64_t number, int32_t error, uint64_t value)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = ((number + 1) * odd + (uint32_t)error) * odd;
    return ((mixed ^ mixed >> 32) + value) * odd << 1 | 1;
}

typedef struct kn_seat {
    _Alignas(KN_LINE_BYTES) _Atomic uint64_t seal; /* Its number is the call's ticket. */
    _Atomic uint64_t value;
    _Atomic int32_t error;
    atomic_uint is_asleep; /* The caller needs its bell rung. */
    atomic_uint rings;
} kn_seat;

typedef struct kn_outcome {
    _Atomic uint64_t seal; /* Its number is the command's on its queue, and its value is `was_refused`. */
    _Atomic int32_t state;
    atomic_uint was_refused;   /* The state is the result of the call that was to queue the command. */
    _Atomic uint64_t ticks[3]; /* When it was queued, started and ended, or KN_NO_TICKS. */
} kn_outcome;

#define KN_NO_TICKS UINT64_MAX

/* Positions in the ring count bytes since the start, and wrap round. */
typedef struct kn_control {
    _Alignas(KN_LINE_BYTES) atomic_uint written;
    _Alignas(KN_LINE_BYTES) atomic_uint consumed;
    _Alignas(KN_LINE_BYTES) atomic_uint is_unattended; /* No thread is reading. Whoever clears this rings the bell. */
    atomic_uint rings;
    atomic_int signal;
    kn_seat seats[KN_SEATS];
    char ring[KN_RING_BYTES];
} kn_control;

/* Each comment gives the request's body. For a kn_call it gives the fields that are used, in their order. */
typedef enum kn_request_kind {
    KN_LAUNCH,      /* A kn_launch_body, and its arguments unless they lie elsewhere. */
    KN_FILL_BUFFER, /* A kn_fill. */
    KN_FILL_IMAGE,
    KN_READ_BUFFER, /* A kn_move, as for all down to KN_UNMAP. */
    KN_WRITE_BUFFER,
    KN_READ_BOX,
    KN_WRITE_BOX,
    KN_READ_IMAGE,
    KN_WRITE_IMAGE,
    KN_COPY_BUFFER,
    KN_COPY_BOX,
    KN_COPY_IMAGE,
    KN_COPY_FROM_IMAGE,
    KN_COPY_TO_IMAGE,
    KN_MAP, /* These two are for a buffer in shared memory, which must map to the place that is given. */
    KN_UNMAP,
    KN_MARKER,     /* Nothing. */
    KN_BARRIER,    /* A kn_awaited. */
    KN_GATE,       /* The kn_remote of a latch to wait for. */
    KN_TAKE_EVENT, /* The kn_remote of an event, whose command a call has already queued. */
    KN_LAST_COMMAND = KN_TAKE_EVENT,

    KN_FLUSH,          /* Nothing. It is never answered. All below have a kn_call. */
    KN_WAIT,           /* The queue, and a number of commands as the name. */
    KN_ATTACH,         /* The name of shared memory. The answer is its address. */
    KN_DETACH,         /* Its address, as the subject. */
    KN_LOAD_DRIVER,    /* A kn_loading as data. The error is a kiln_status. */
    KN_LOAD_CLBLAST,   /* Likewise. */
    KN_RUN_CLBLAST,    /* The queue, and the buffers and a kn_clblast_call. The answer is an event or a size. */
    KN_CREATE_CONTEXT, /* The device. The answer to this and all that create is the object. */
    KN_CREATE_QUEUE,   /* The context, the device, the properties, and a kn_queue_plan. */
    KN_CREATE_BUFFER,  /* The context, the flags as the name, any host memory as data, and the size. */
    KN_CREATE_VIEW,    /* The buffer, the offset as the name, and the size as `bytes`. */
    KN_CREATE_IMAGE,   /* The context, the flags as the name, and a kn_image_plan. */
    KN_CREATE_SAMPLER, /* The context, and the three settings as cl_uint. */
    KN_CREATE_LATCH,   /* The context. A latch is a user event. */
    KN_FROM_SOURCE,    /* The context, the device, and the program's bytes. */
    KN_FROM_BINARY,
    KN_FROM_SPIRV,
    KN_BUILD, /* The program, the device, and the options. */
    /* These fill the data, or with none only measure. The answer is a number of bytes. */
    KN_LIST_DEVICES,
    KN_LIST_FORMATS, /* The context, the type and the flags. */
    KN_LIST_KERNELS, /* The program. It creates them. */
    KN_READ_BINARY,  /* The program. */
    KN_ASK_PLATFORM, /* Each has the object, the device or an argument's index, and the name of the property. */
    KN_ASK_DEVICE,
    KN_ASK_MEMORY,
    KN_ASK_BUILD,
    KN_ASK_KERNEL,
    KN_ASK_ARGUMENT,
    KN_ASK_GROUP,
    KN_ASK_SPIRV,  /* It succeeds if the platform has a function that takes SPIR-V. */
    KN_OPEN_LATCH, /* Each of the rest has the object, and releases it. */
    KN_RELEASE_CONTEXT,
    KN_RELEASE_QUEUE,
    KN_RELEASE_MEMORY,
    KN_RELEASE_SAMPLER,
    KN_RELEASE_PROGRAM,
    KN_RELEASE_KERNEL
} kn_request_kind;

typedef struct kn_request {
    uint32_t position;
    uint32_t bytes; /* This includes the body, and is a multiple of 8. */
    uint8_t kind;
    uint8_t platform;
    bool is_awaited; /* The caller will wait for this command and learn of a refusal, so later ones may still run. */
    uint8_t seat;
    uint32_t ticket; /* This is 0 if no answer is wanted. A command's answer tells whether the driver accepted it. */
    int64_t bell;    /* The seat's. */
    uint64_t queue;  /* The kn_remote of the queue, for a command or a flush. */
} kn_request;

typedef struct kn_call {
    kn_remote subject;
    kn_remote other;
    uint64_t name;
    kn_remote data;
    size_t bytes;
} kn_call;

typedef struct kn_loading {
    char library[KN_PATH_BYTES];
    char loader[KN_PATH_BYTES]; /* The OpenCL loader to load first, or empty. */
    bool only_checks;
    char message[KN_MESSAGE_BYTES / 4];
} kn_loading;

typedef struct kn_queue_plan {
    kn_remote outcomes;
    bool needs_locked_pages; /* A transfer from any other memory would make the child's reader wait. */
} kn_queue_plan;

typedef struct kn_image_plan {
    uint32_t order;
    uint32_t channel_type;
    uint32_t type;
    size_t extent[3];
} kn_image_plan;

typedef struct kn_launch_body {
    kn_remote kernel;
    kn_remote arguments; /* This is 0 if they follow. */
    size_t argument_bytes;
    size_t axes;
    size_t offset[3];
    size_t items[3];
    size_t group[3]; /* Zeros leave it to the driver. */
} kn_launch_body;

/* An argument's value follows it, padded to a multiple of 8 bytes. Local memory has none. */
typedef struct kn_argument {
    uint32_t index;
    uint32_t has_value;
    uint64_t bytes;
} kn_argument;

/* One side of a move. A plain range of a buffer has only origin[0]. */
typedef struct kn_side {
    kn_remote memory; /* A buffer, an image, or shared memory. */
    size_t origin[3];
    size_t row_pitch;
    size_t slice_pitch;
} kn_side;

/* A transfer or a map has the device's side first, whichever way it goes. A copy has its source first. */
typedef struct kn_move {
    kn_side sides[2];
    size_t extent[3];
    size_t element_bytes; /* The size of a pixel, or else 1. */
    uint64_t map_flags;
} kn_move;

typedef struct kn_fill {
    kn_side place;
    size_t extent[3];
    size_t pattern_bytes;
    char pattern[KN_MAX_PATTERN_BYTES];
} kn_fill;

/* A command of another queue. With no queue, there is nothing to wait for. */
typedef struct kn_awaited {
    kn_remote queue;
    uint64_t number;
} kn_awaited;

#endif
