/* How an op gets its kernels: picking the build of a built-in program that suits the device, and launching from it. */
#ifndef KN_OPS_COMMON_KERNELS_H
#define KN_OPS_COMMON_KERNELS_H

#include "base/arith.h"
#include "base/error.h"
#include "ops/common/tensor.h"

#include <kiln/bundle.h>
#include <kiln/tensor.h>

/* A specialisation is a set of defines that a program is built with, usually for one element type. */
typedef struct kn_specialization {
    const char *defines;
    bool needs_double;
    unsigned types; /* The KN_TYPE_BIT of each type that it serves. */
} kn_specialization;

typedef struct kn_builtin {
    const kiln_source *cpu; /* This is NULL if only the gpu family has the program. */
    const kiln_source *gpu;
    const kn_specialization *specializations;
    size_t specialization_count;
    bool few_cpu_items; /* If the cpu family never launches more than KN_FEW_ITEMS, it is quicker to precompile. */
    kiln_sub_groups sub_groups; /* This is the least kind that the gpu family gains by, or none if no kind helps. */
} kn_builtin;

#define KN_FEW_ITEMS 65534

/* A program that has only one specialisation, for f32, uses this. */
extern const kn_specialization kn_plain_specialization;

/* A program that holds the matrix product is also built for a tile configuration. All of those give the same results,
 * so a device needs only the ones that are fastest on it. ops/matmul/tile_configs.c defines them. */
typedef struct kn_tile_config {
    const char *name;
    const char *defines;
    uint32_t item_rows;     /* A work-item holds this many rows and columns of results in registers. */
    uint32_t item_columns;  /* 0 stands for the width of a panel. */
    uint32_t largest_group; /* 0 stands for the device's group size. */
} kn_tile_config;

/* All that decides one build of a built-in program. */
typedef struct kn_builtin_config {
    const kn_builtin *builtin;
    size_t specialization;
    const kn_tile_config *tile; /* This is NULL for a program without a matrix product. */
    bool gpu;
    uint32_t size;              /* This is the vector width or the group size. */
    kiln_sub_groups sub_groups; /* This is the kind that the device has. */
    bool is_opencl_2;           /* OpenCL 2 and 3 name different versions of the language. */
    bool slow_fma;              /* The device would emulate fma. */
    bool inlines_early;         /* LLVM must inline, since the compiler after it gets some calls wrong. */
    char options[256];
    kiln_program_params params;
} kn_builtin_config;

/* Gives the first configuration to try on this context. */
kn_builtin_config kn_builtin_config_for(const kiln_context *context, const kn_builtin *builtin, size_t specialization);

bool kn_builtin_config_uses_sub_groups(const kn_builtin_config *config);

/* The result points into the configuration. */
kiln_program_spec kn_builtin_config_spec(kn_builtin_config *config);

/* Gets the program. A kernel's limit on its group size shows only once it is built: on Mali, one that needs many
 * registers gets 64. Other compilers refuse such a kernel outright. In either case this gives no program, and changes
 * the configuration to the next to try: first one without sub-groups, and then one with a smaller group. */
kiln_status kn_builtin_config_try(kn_builtin_config *config, kiln_program **program, kiln_context *context,
                                  bool no_wait);

/* A built program, the queue to run it on, and the device's limits for launches. */
typedef struct kn_kernels {
    kiln_queue *queue;
    kiln_program *program;
    const kn_tile_config *tile;
    bool gpu;
    uint32_t group; /* The group size is 1 in the cpu family. */
    uint32_t vector_width;
    uint32_t compute_units;
    uint32_t filling_groups;
    uint32_t slice_elements;
    uint64_t slice_products;
    uint32_t loop_cap;
} kn_kernels;

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, size_t specialization);
kiln_status kn_kernels_get_tiled(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin,
                                 size_t specialization, const kn_tile_config *tile);

/* For kernels that are kept between calls: sizes the slices by what the latest timed ones have taken. */
void kn_kernels_update_slices(kn_kernels *kernels);

/* Refuses work that the driver would cut short, given the most iterations that one work-item's loops take together. */
kiln_status kn_check_iterations(const kn_kernels *kernels, const char *op, uint64_t iterations);

kiln_status kn_kernels_launch(const kn_kernels *kernels, const char *name, uint64_t groups, const kiln_arg *args,
                              size_t arg_count);

/* The work of a launch whose size follows from slice_elements or slice_products. */
typedef struct kn_slice {
    uint64_t elements;
    uint64_t products;
} kn_slice;

/* A long slice is timed, and if it is slow, the program's later calls get smaller ones. */
kiln_status kn_kernels_launch_slice(const kn_kernels *kernels, kn_slice work, const char *name, uint64_t groups,
                                    const kiln_arg *args, size_t arg_count);

/* This expands to an array of arguments and its length. */
#define KN_ARG_LIST(...) (const kiln_arg[]){__VA_ARGS__}, sizeof((const kiln_arg[]){__VA_ARGS__}) / sizeof(kiln_arg)

#define KN_LAUNCH(kernels, name, groups, ...) kn_kernels_launch(kernels, name, groups, KN_ARG_LIST(__VA_ARGS__))
#define KN_LAUNCH_SLICE(kernels, work, name, groups, ...) \
    kn_kernels_launch_slice(kernels, work, name, groups, KN_ARG_LIST(__VA_ARGS__))
#define KN_ARG_STRUCT(value) kiln_arg_value(&(value), sizeof(value))

/* Tells whether staging data in local memory slows a gpu-family kernel. A CPU stands in for the usual kind of GPU. */
static inline bool kn_should_avoid_local_memory(const kiln_device_info *device)
{
    return device->kind != KILN_DEVICE_CPU && !device->has_dedicated_local_memory;
}

/* A cpu-family work-item takes about this many elements: enough to pay for its start, and few enough to share out. */
#define KN_CPU_CHUNK 65536

/* Tells whether a cpu-family kernel should write this many floats past the cache, which they would only flush. */
static inline bool kn_should_stream(uint64_t floats)
{
    return floats >= 1 << 21;
}

#endif
