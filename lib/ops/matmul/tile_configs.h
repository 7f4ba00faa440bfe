/* The forms of the matrix product, and which of them a device uses for what. */
#ifndef KN_OPS_MATMUL_TILE_CONFIGS_H
#define KN_OPS_MATMUL_TILE_CONFIGS_H

#include "ops/common/family.h"

#include <kiln/finder.h>

/* Of one product. */
typedef struct kn_gemm_size {
    uint64_t rows;
    uint64_t columns;
    uint64_t depth;
} kn_gemm_size;

enum {
    KN_MAX_TILE_CONFIGS = 3
};

/* NULL past the family's last. */
const kn_tile_config *kn_tile_config_at(bool gpu, size_t index);

/* What the finder calls CLBlast, which it ranks among the forms. */
#define KN_CLBLAST_NAME "clblast"

/* Products that share one stored choice. */
typedef struct kn_gemm_class {
    const kn_builtin *program;
    const char *job; /* this and the next are the finder's key */
    const char *problem;
    bool has_few_tiles;   /* too few of the largest to fill a GPU, or they would be half empty */
    kn_gemm_size example; /* to tune with */
} kn_gemm_class;

extern const kn_builtin kn_gemm_program;

/* Those of kn_gemm_program. */
enum {
    KN_GEMM_CLASS_COUNT = 4
};
extern const kn_gemm_class kn_gemm_classes[KN_GEMM_CLASS_COUNT];
const kn_gemm_class *kn_gemm_class_of(kn_gemm_size size);

/* The heuristic's choices: for the cpu family, and for either on a context. */
const kn_tile_config *kn_tile_config_default_cpu(uint32_t vector_width);
const kn_tile_config *kn_tile_config_default(const kiln_context *context, const kn_gemm_class *products);

kiln_find_key kn_gemm_key(const kn_gemm_class *products);

/* The best form in the stored ranking, or else the usual one. */
const kn_tile_config *kn_tile_config_chosen(kiln_context *context, const kn_gemm_class *products);

#endif
