/* The built-in programs: picking the variant for a device, and launching its kernels. */
#ifndef KN_OPS_COMMON_FAMILY_H
#define KN_OPS_COMMON_FAMILY_H

#include "base/arith.h"
#include "base/error.h"

#include <kiln/bundle.h>
#include <kiln/tensor.h>

/* One of the ways in which a program is built, besides its family's VEC or GROUP. */
typedef struct kn_specialization {
    const char *defines;
    bool needs_double;
    bool usual; /* kiln_warm_up builds it */
} kn_specialization;

typedef struct kn_builtin {
    const kiln_source *cpu;
    const kiln_source *gpu;
    const kn_specialization *specializations;
    size_t specialization_count;
    bool few_cpu_items; /* its cpu family never launches more than KN_FEW_ITEMS, which makes it quicker to precompile */
    kiln_sub_groups sub_groups; /* the least kind that its gpu family gains by, or none if no kind helps */
} kn_builtin;

#define KN_FEW_ITEMS 65534

/* For a program that has one specialization. */
extern const kn_specialization kn_plain_specialization;

/* For a program with a specialization for each type, as cl/common/element.h reads them. */
enum {
    KN_TYPE_COUNT = KILN_F64
};
extern const kn_specialization kn_type_specializations[KN_TYPE_COUNT];
#define KN_SPECIALIZATION_OF(type) ((size_t)(type)-KILN_U8)

/* A program that holds the matrix product is also built in one of that product's forms. They all give the same results,
 * so a device needs only those that are fastest on it. ops/matmul/tile_configs.h has them. */
typedef struct kn_tile_config {
    const char *name;
    const char *defines;
    uint32_t item_rows;    /* of the results that an item holds in registers */
    uint32_t item_columns; /* 0 for a panel */
} kn_tile_config;

/* A built-in program, as it is asked of the runtime. */
typedef struct kn_variant {
    const kn_builtin *builtin;
    size_t specialization;
    const kn_tile_config *form; /* or NULL */
    bool gpu;
    uint32_t size;              /* VEC or GROUP */
    kiln_sub_groups sub_groups; /* the device's */
    bool is_opencl_2;           /* and not 3, which has another version of the language */
    bool slow_fma;              /* the device would emulate it */
    char options[192];
    kiln_program_params params;
} kn_variant;

/* The first to try on this context. */
kn_variant kn_variant_for(const kiln_context *context, const kn_builtin *builtin, size_t specialization);

bool kn_variant_uses_sub_groups(const kn_variant *variant);

/* The result points into the variant. */
kiln_program_spec kn_variant_spec(kn_variant *variant);

/* Gets the program. A kernel's own limit shows only once it is built: on Mali, one that needs many registers gets 64.
 * Other compilers refuse such a kernel outright. In either case this gives no program, and changes the variant to the
 * next to try: first one without sub-groups, and then one with a smaller group. */
kiln_status kn_variant_try(kn_variant *variant, kiln_program **program, kiln_context *context, bool no_wait);

/* One variant of a program, and the queue to run it on. */
typedef struct kn_kernels {
    kiln_queue *queue;
    kiln_program *program;
    const kn_tile_config *form;
    bool gpu;
    uint32_t group; /* 1 for the cpu family */
    uint32_t vector_width;
    uint32_t compute_units;
    uint32_t slice_elements;
    uint64_t slice_products;
    uint32_t loop_cap;
} kn_kernels;

kiln_status kn_kernels_get(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin, size_t specialization);
kiln_status kn_kernels_get_tiled(kn_kernels *kernels, kiln_queue *queue, const kn_builtin *builtin,
                                 size_t specialization, const kn_tile_config *form);

/* Refuses work in which one item may take this many turns of all its loops together, if the driver would cut it short.
 */
kiln_status kn_check_iterations(const kn_kernels *kernels, const char *op, uint64_t turns);

kiln_status kn_kernels_launch(const kn_kernels *kernels, const char *name, uint64_t groups, const kiln_arg *args,
                              size_t arg_count);

/* An array of arguments, and its length. */
#define KN_ARG_LIST(...) (const kiln_arg[]){__VA_ARGS__}, sizeof((const kiln_arg[]){__VA_ARGS__}) / sizeof(kiln_arg)

#define KN_LAUNCH(kernels, name, groups, ...) kn_kernels_launch(kernels, name, groups, KN_ARG_LIST(__VA_ARGS__))
#define KN_ARG_STRUCT(value) kiln_arg_value(&(value), sizeof(value))

/* What all but the smallest GPUs get. */
#define KN_USUAL_GROUP 256

/* Whether gpu-family kernels that stage data in local memory lose by it. A CPU stands in for the usual kind of GPU. */
static inline bool kn_should_avoid_local_memory(const kiln_device_info *device)
{
    return device->kind != KILN_DEVICE_CPU && !device->has_dedicated_local_memory;
}

/* A cpu-family item takes about this many elements: enough to pay for its start, and few enough to share out evenly. */
#define KN_CPU_CHUNK 65536

/* Whether a cpu-family kernel should write this many floats past the cache, which they would only flush. */
static inline bool kn_should_stream(uint64_t floats)
{
    return floats >= 1 << 21;
}

#endif
