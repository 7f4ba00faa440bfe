#include "ops/matmul/tile_configs.h"

#include "matmul/layout.h"

#include <string.h>

enum {
    THIN_EXTENT = 64,       /* This is half of the largest tile's side. */
    MANY_RESULTS = 1 << 20, /* This is 64 of the largest tiles. */
    MANY_CORES = 64,        /* A card this large needs the largest tiles, or its cores wait for their shared cache. */
    INTEL_UNITS_PER_CORE = 16
};

/* Twelve rows need 32 vector registers, which AVX-512 and ARM have. Six fit in 16. */
static const kn_tile_config cpu_tiles[] = {{"rows-6", "-DTILE_ROWS=6", 6, 0, 0},
                                           {"rows-12", "-DTILE_ROWS=12", 12, 0, 0}};

enum {
    TILE_128_BY_128,
    TILE_128_BY_64,
    NO_LOCAL_64_BY_64,
    /* Only the product's own program has the rest. In another, a smaller group would shrink every kernel's. */
    COMMON_TILE_COUNT,
    TILE_64_BY_32 = COMMON_TILE_COUNT,
    TILE_32_BY_32,
    NO_LOCAL_32_BY_32,
    UNROLLED_128_BY_128
};

/* A work-item on Mali has at most 64 registers, and so holds only 4 x 4 sums. */
static const kn_tile_config gpu_tiles[KN_MAX_TILE_CONFIGS] = {
    [TILE_128_BY_128] = {"tile-8x8", "-DITEM_ROWS=8 -DITEM_COLUMNS=8", 8, 8, 0},
    [TILE_128_BY_64] = {"tile-8x4", "-DITEM_ROWS=8 -DITEM_COLUMNS=4", 8, 4, 0},
    [NO_LOCAL_64_BY_64] = {"no-local-4x4", "-DITEM_ROWS=4 -DITEM_COLUMNS=4 -DNO_LOCAL_MEMORY", 4, 4, 0},
    [TILE_64_BY_32] = {"small-8x4", "-DITEM_ROWS=8 -DITEM_COLUMNS=4 -DUNROLLED", 8, 4, 64},
    [TILE_32_BY_32] = {"small-4x4", "-DITEM_ROWS=4 -DITEM_COLUMNS=4 -DUNROLLED", 4, 4, 64},
    [NO_LOCAL_32_BY_32] = {"small-no-local-4x4", "-DITEM_ROWS=4 -DITEM_COLUMNS=4 -DNO_LOCAL_MEMORY", 4, 4, 64},
    [UNROLLED_128_BY_128] = {"unrolled-8x8", "-DITEM_ROWS=8 -DITEM_COLUMNS=8 -DUNROLLED", 8, 8, 0}};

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

const kn_tile_config *kn_tile_config_at(bool gpu, const kn_gemm_class *products, size_t index)
{
    size_t gpu_count = products->program == &kn_gemm_program ? KN_COUNT_OF(gpu_tiles) : COMMON_TILE_COUNT;
    if (gpu)
        return index < gpu_count ? &gpu_tiles[index] : NULL;
    return index < KN_COUNT_OF(cpu_tiles) ? &cpu_tiles[index] : NULL;
}

const kn_tile_config *kn_tile_config_usable(const kiln_context *context, const kn_gemm_class *products, size_t index)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    if (!kiln_context_device(context)->has_compiler)
        return index == 0 ? kn_tile_config_default_cpu(hints->vector_width) : NULL;
    return kn_tile_config_at(hints->family == KILN_FAMILY_GPU, products, index);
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

/* Intel's own driver reports a GPU's execution units, of which a group occupies many. */
static uint32_t cores_of(const kiln_device_info *device)
{
    bool counts_units =
        device->kind != KILN_DEVICE_CPU && strstr(device->vendor, "Intel") && !strstr(device->platform, "rusticl");
    return (uint32_t)kn_divide_up(KN_MAX(device->compute_units, 1), counts_units ? INTEL_UNITS_PER_CORE : 1);
}

uint64_t kn_gemm_busy_groups(const kiln_device_info *device)
{
    return UINT64_C(2) * cores_of(device);
}

static int default_gpu_tile(const kiln_device_info *device, const kn_gemm_class *products)
{
    bool is_own = products->program == &kn_gemm_program;
    if (kn_should_avoid_local_memory(device))
        return is_own && products->has_few_tiles ? NO_LOCAL_32_BY_32 : NO_LOCAL_64_BY_64;
    if (!is_own)
        return products->has_few_tiles ? TILE_128_BY_64 : TILE_128_BY_128;
    if (products->has_few_tiles)
        return products == &kn_gemm_classes[SMALL] ? TILE_64_BY_32 : TILE_32_BY_32;
    return cores_of(device) >= MANY_CORES ? UNROLLED_128_BY_128 : TILE_128_BY_64;
}

const kn_tile_config *kn_tile_config_default(const kiln_context *context, const kn_gemm_class *products)
{
    const kiln_launch_hints *hints = kiln_context_hints(context);
    if (hints->family == KILN_FAMILY_CPU)
        return kn_tile_config_default_cpu(hints->vector_width);
    return &gpu_tiles[default_gpu_tile(kiln_context_device(context), products)];
}

/* The key names no sources, so that a choice outlasts an upgrade. */
kiln_find_key kn_gemm_key(const kn_gemm_class *products)
{
    kiln_find_key key = KILN_FIND_KEY_INIT;
    key.name = products->job;
    key.problem = products->problem;
    return key;
}

/* A stored name is looked up among the configurations of one class. */
typedef struct lookup {
    const kiln_context *context;
    const kn_gemm_class *products;
} lookup;

static const kn_tile_config *tile_named(const lookup *among, const char *name)
{
    const kn_tile_config *tile = NULL;
    for (size_t i = 0; (tile = kn_tile_config_usable(among->context, among->products, i)); i++)
        if (strcmp(tile->name, name) == 0)
            break;
    return tile;
}

static bool is_tile(void *among, const char *name)
{
    return tile_named(among, name) != NULL;
}

const kn_tile_config *kn_tile_config_chosen(kiln_context *context, const kn_gemm_class *products)
{
    const kiln_find_key key = kn_gemm_key(products);
    lookup among = {context, products};
    kiln_choice_params params = KILN_CHOICE_PARAMS_INIT;
    params.requirements = KILN_FIND_DETERMINISTIC;
    params.accept = is_tile;
    params.accept_user = &among;
    char name[KILN_CANDIDATE_NAME_BYTES];
    bool stored = kiln_choice_get(context, name, &key, &params) == KILN_OK && *name;
    return stored ? tile_named(&among, name) : kn_tile_config_default(context, products);
}

/* A larger tile loads less, which makes up for being a quarter short of the busy groups. */
static bool is_too_large(const kiln_context *context, const kn_tile_config *tile, kn_gemm_size size, uint64_t count)
{
    uint64_t full_group = kiln_context_hints(context)->group_size;
    uint64_t group = tile->largest_group ? KN_MIN(full_group, tile->largest_group) : full_group;
    uint64_t side = GEMM_GPU_SIDE(group);
    uint64_t items =
        kn_divide_up(size.rows, side * tile->item_rows) * kn_divide_up(size.columns, side * tile->item_columns) * group;
    bool is_half_empty = items * tile->item_rows * tile->item_columns / 2 > size.rows * size.columns;
    uint64_t enough = kn_gemm_busy_groups(kiln_context_device(context)) * full_group * 3 / 4;
    return is_half_empty || kn_saturating_mul(items, count) < enough;
}

const kn_tile_config *kn_tile_config_fitting(kiln_context *context, kn_gemm_size size, uint64_t count)
{
    /* The classes stand in the order of their default tiles, the largest first. */
    for (const kn_gemm_class *products = kn_gemm_class_of(size);; products++) {
        const kn_tile_config *tile = kn_tile_config_chosen(context, products);
        if (kiln_context_hints(context)->family == KILN_FAMILY_CPU || products >= &kn_gemm_classes[FEW_COLUMNS] ||
            tile != kn_tile_config_default(context, products) || !is_too_large(context, tile, size, count))
            return tile;
    }
}
