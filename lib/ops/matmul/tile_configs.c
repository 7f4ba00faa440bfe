#include "ops/matmul/tile_configs.h"

#include "matmul/layout.h"

#include <string.h>

enum {
    THIN_EXTENT = 64,      /* This is half of the largest tile's side. */
    MANY_RESULTS = 1 << 20 /* This is 64 of the largest tiles. */
};

/* Twelve rows need 32 vector registers, which AVX-512 and ARM have. Six fit in 16. */
static const kn_tile_config cpu_tiles[] = {{"rows-6", "-DTILE_ROWS=6", 6, 0}, {"rows-12", "-DTILE_ROWS=12", 12, 0}};

enum {
    LARGE_TILE,
    SMALL_TILE,
    NO_LOCAL
};

static const kn_tile_config gpu_tiles[KN_MAX_TILE_CONFIGS] = {
    [LARGE_TILE] = {"tile-8x8", "-DITEM_ROWS=8 -DITEM_COLUMNS=8", 8, 8},
    [SMALL_TILE] = {"tile-8x4", "-DITEM_ROWS=8 -DITEM_COLUMNS=4", 8, 4},
    /* A work-item on Mali has at most 64 registers. */
    [NO_LOCAL] = {"no-local-4x4", "-DITEM_ROWS=4 -DITEM_COLUMNS=4 -DNO_LOCAL_MEMORY", 4, 4}};

enum {
    LARGE,
    SMALL,
    FEW_COLUMNS,
    FEW_ROWS
};

const kn_gemm_class kn_gemm_classes[KN_GEMM_CLASS_COUNT] = {
    [LARGE] = {&kn_gemm_program, "matmul", "large", false, {1536, 1536, 512}},
    [SMALL] = {&kn_gemm_program, "matmul", "small", true, {512, 512, 512}},
    [FEW_COLUMNS] = {&kn_gemm_program, "matmul", "few columns", true, {8192, THIN_EXTENT, 512}},
    [FEW_ROWS] = {&kn_gemm_program, "matmul", "few rows", true, {THIN_EXTENT / 2, 8192, 512}}};

const kn_tile_config *kn_tile_config_at(bool gpu, size_t index)
{
    if (gpu)
        return index < KN_COUNT_OF(gpu_tiles) ? &gpu_tiles[index] : NULL;
    return index < KN_COUNT_OF(cpu_tiles) ? &cpu_tiles[index] : NULL;
}

const kn_tile_config *kn_tile_config_usable(const kiln_context *context, size_t index)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    if (!kiln_context_device(context)->has_compiler)
        return index == 0 ? kn_tile_config_default_cpu(hints->vector_width) : NULL;
    return kn_tile_config_at(hints->family == KILN_FAMILY_GPU, index);
}

const kn_gemm_class *kn_gemm_class_of(kn_gemm_size size)
{
    if (KN_MIN(size.rows, size.columns) <= THIN_EXTENT)
        return &kn_gemm_classes[size.columns <= size.rows ? FEW_COLUMNS : FEW_ROWS];
    return &kn_gemm_classes[kn_saturating_mul(size.rows, size.columns) < MANY_RESULTS ? SMALL : LARGE];
}

const kn_tile_config *kn_tile_config_default_cpu(uint32_t vector_width)
{
    return &cpu_tiles[GEMM_CPU_USUAL_TILE_ROWS(vector_width) == cpu_tiles[1].item_rows];
}

const kn_tile_config *kn_tile_config_default(const kiln_context *context, const kn_gemm_class *products)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    if (hints->family == KILN_FAMILY_CPU)
        return kn_tile_config_default_cpu(hints->vector_width);
    if (kn_should_avoid_local_memory(kiln_context_device(context)))
        return &gpu_tiles[NO_LOCAL];
    return &gpu_tiles[products->has_few_tiles ? SMALL_TILE : LARGE_TILE];
}

/* The key names no sources, so that a choice outlasts an upgrade. */
kiln_find_key kn_gemm_key(const kn_gemm_class *products)
{
    kiln_find_key key = KILN_FIND_KEY_INIT;
    key.name = products->job;
    key.problem = products->problem;
    return key;
}

static const kn_tile_config *tile_named(const kiln_context *context, const char *name)
{
    const kn_tile_config *tile = NULL;
    for (size_t i = 0; (tile = kn_tile_config_usable(context, i)); i++)
        if (strcmp(tile->name, name) == 0)
            break;
    return tile;
}

static bool is_tile(void *context, const char *name)
{
    return tile_named(context, name) != NULL;
}

const kn_tile_config *kn_tile_config_chosen(kiln_context *context, const kn_gemm_class *products)
{
    const kiln_find_key key = kn_gemm_key(products);
    kiln_choice_params params = KILN_CHOICE_PARAMS_INIT;
    params.requirements = KILN_FIND_DETERMINISTIC;
    params.accept = is_tile;
    params.accept_user = context;
    char name[KILN_CANDIDATE_NAME_BYTES];
    bool stored = kiln_choice_get(context, name, &key, &params) == KILN_OK && *name;
    return stored ? tile_named(context, name) : kn_tile_config_default(context, products);
}
