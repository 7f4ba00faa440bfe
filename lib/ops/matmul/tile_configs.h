/* The tile configurations of the matrix product, and which of them a device uses for which products. */
#ifndef KN_OPS_MATMUL_TILE_CONFIGS_H
#define KN_OPS_MATMUL_TILE_CONFIGS_H

#include "ops/common/kernels.h"

#include <kiln/finder.h>

typedef struct kn_gemm_size {
    uint64_t rows;
    uint64_t columns;
    uint64_t depth;
} kn_gemm_size;

enum {
    KN_MAX_TILE_CONFIGS = 7
};

/* The finder ranks CLBlast among the tile configurations under this name. */
#define KN_CLBLAST_NAME "clblast"

/* A class is the products that share one stored choice. */
typedef struct kn_gemm_class {
    const kn_builtin *program;
    const char *job; /* The job and the problem make the finder's key. */
    const char *problem;
    bool has_few_tiles;   /* The largest tiles would be too few to fill a GPU, or half empty. */
    kn_gemm_size example; /* Tuning uses this size. */
} kn_gemm_class;

extern const kn_builtin kn_gemm_program;

/* These are the classes of kn_gemm_program. */
enum {
    KN_GEMM_CLASS_COUNT = 4
};
extern const kn_gemm_class kn_gemm_classes[KN_GEMM_CLASS_COUNT];
const kn_gemm_class *kn_gemm_class_of(kn_gemm_size size);

/* Goes through the configurations that the class's program has in a family, and gives NULL past the last. */
const kn_tile_config *kn_tile_config_at(bool gpu, const kn_gemm_class *products, size_t index);

/* Goes through those that the context can run. The host device has code only for the default. */
const kn_tile_config *kn_tile_config_usable(const kiln_context *context, const kn_gemm_class *products, size_t index);

/* These give the heuristic's choice, for the cpu family without a device, and for a context. */
const kn_tile_config *kn_tile_config_default_cpu(uint32_t vector_width);
const kn_tile_config *kn_tile_config_default(const kiln_context *context, const kn_gemm_class *products);

kiln_find_key kn_gemm_key(const kn_gemm_class *products);

/* Gives the best configuration in the stored ranking, or else the default. */
const kn_tile_config *kn_tile_config_chosen(kiln_context *context, const kn_gemm_class *products);

/* Gives the chosen configuration for `count` products of this size. Where a GPU's default would make too few groups,
 * or leave its tiles half empty, this is that of a class with smaller tiles. */
const kn_tile_config *kn_tile_config_fitting(kiln_context *context, kn_gemm_size size, uint64_t count);

/* Gives the full-sized groups that keep a GPU's arithmetic busy. It follows from what the driver reports, and not from
 * a measurement, so it may decide an order of additions. */
uint64_t kn_gemm_busy_groups(const kiln_device_info *device);

#endif
