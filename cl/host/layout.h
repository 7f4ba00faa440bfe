/* Host code is OpenCL C that kiln-embed has compiled for the processor. This header is all that such code and the host
 * device know of each other. Applications link it, so a change that is not an addition at a struct's end needs a new
 * HOST_CODE_VERSION, and the library must go on reading the old one. */
#ifndef KN_CL_HOST_LAYOUT_H
#define KN_CL_HOST_LAYOUT_H

#define HOST_CODE_VERSION 1

/* What a kernel gets for an image. A 1-D or 2-D image has extents of 1 on the axes that it lacks. */
typedef struct host_image {
    unsigned char *pixels;
    uint64_t extent[3];
    uint64_t row_pitch; /* The pitches count bytes. */
    uint64_t slice_pitch;
    uint32_t order; /* A cl_channel_order, whose values OpenCL C's CLK_ names share. */
    uint32_t type;  /* A cl_channel_type, likewise. */
    uint32_t pixel_bytes;
    uint32_t reserved;
} host_image;

/* A sampler is these bits, which are those of clang's CLK_ names. */
enum {
    HOST_NORMALIZED_COORDS = 1,
    HOST_ADDRESS_NONE = 0,
    HOST_ADDRESS_CLAMP_TO_EDGE = 2,
    HOST_ADDRESS_CLAMP = 4,
    HOST_ADDRESS_REPEAT = 6,
    HOST_ADDRESS_MIRRORED_REPEAT = 8,
    HOST_ADDRESS_MASK = 14,
    HOST_FILTER_NEAREST = 0x10,
    HOST_FILTER_LINEAR = 0x20
};

/* One work-group of a launch. Sizes are 1, and offsets and ids 0, on the axes that the range lacks. */
typedef struct host_group {
    uint64_t group_id[3];
    uint64_t local_size[3];
    uint64_t global_size[3];
    uint64_t group_count[3];
    uint64_t offset[3];
    uint64_t axes;
    /* The address of each argument, which need not be aligned. That of a buffer or of local memory holds a pointer,
     * that of an image a host_image, and that of a sampler its bits in a uint64_t. */
    void *const *args;
    /* Where the work-items of a kernel with a barrier keep their state. It is aligned to HOST_ALIGNMENT. */
    void *frames;
    uint64_t frame_bytes;
    uint64_t is_silent; /* printf prints nothing. */
} host_group;

/* The alignment of OpenCL C's largest type, long16. */
#define HOST_ALIGNMENT 128

/* What the built-in functions know of the work-item that calls them. */
typedef struct host_item {
    const host_group *group;
    uint64_t local_id[3];
} host_item;

#ifndef __OPENCL_C_VERSION__

/* The instruction sets. Each has all of those before it, and only x86-64 has more than the first. */
typedef enum host_level {
    HOST_BASELINE = 0,
    HOST_AVX2 = 1,  /* x86-64-v3 */
    HOST_AVX512 = 2 /* x86-64-v4 */
} host_level;

typedef enum host_takes {
    HOST_TAKES_BUFFER = 0,
    HOST_TAKES_CONSTANT_BUFFER = 1, /* The pointer is to `constant` or `const` memory. */
    HOST_TAKES_LOCAL = 2,
    HOST_TAKES_READ_ONLY_IMAGE = 3,
    HOST_TAKES_WRITE_ONLY_IMAGE = 4,
    HOST_TAKES_READ_WRITE_IMAGE = 5,
    HOST_TAKES_SAMPLER = 6,
    HOST_TAKES_INTEGER = 7, /* This and the next are scalars. */
    HOST_TAKES_FLOAT = 8,
    HOST_TAKES_VALUE = 9 /* A vector, a struct or a union. */
} host_takes;

typedef struct host_parameter {
    const char *name;
    const char *type;      /* As the source spells it, such as "pixel*". */
    const char *base_type; /* The same with typedefs resolved, such as "float4*" or "struct point". */
    host_takes takes;
} host_parameter;

/* The places in a kernel's `sizes`, which count bytes. A group takes the first two from its thread's stack. */
enum {
    HOST_OWN_LOCAL_BYTES = 0, /* The `local` variables that the kernel declares. */
    HOST_PRIVATE_BYTES = 1,   /* An estimate of one work-item's arrays and structs. */
    HOST_PARAMETER_BYTES = 2  /* From here on, the size of each parameter that is passed by value. */
};

typedef struct host_kernel {
    const char *name;
    /* Runs all the work-items of one group, and returns 0. If the group's `frame_bytes` are too few, it runs none and
     * returns how many it needs. It takes no lock, and expects the default floating-point environment. */
    uint64_t (*run)(const host_group *group);
    const uint64_t *sizes;
    const host_parameter *parameters;
    uint32_t parameter_count;
    uint32_t required_group[3]; /* Zeros if the kernel takes any local size. */
    uint32_t has_barrier;
} host_kernel;

/* A source, compiled with one set of defines for one instruction set. */
typedef struct host_build {
    const char *options; /* As kn_build_key_print_for_host gives them. */
    const char *log;     /* The compiler's warnings. */
    const host_kernel *kernels;
    uint32_t kernel_count;
    host_level level;
} host_build;

/* All the builds of one source. */
typedef struct host_code {
    uint32_t version;
    uint32_t build_count;
    const host_build *builds;
    unsigned char source_hash[16]; /* As kn_hash_add_source gives it. */
    struct host_code *next;        /* The library owns this. */
} host_code;

#endif

#endif
