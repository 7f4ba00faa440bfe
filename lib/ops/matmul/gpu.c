#include "ops/matmul/gpu.h"

extern const kiln_source kn_matmul_thin_gpu;
const kn_builtin kn_gemm_thin_program = {NULL,  &kn_matmul_thin_gpu, &kn_plain_specialization, 1,
                                         false, KILN_SUB_GROUPS_NONE};

enum {
    THIN_BELOW = 16,        /* With fewer rows than this, even the smallest tile would be more than half empty. */
    SMALLEST_TILE = 32,     /* Four tiles of this side have as many items as one full group. */
    LEAST_PART_DEPTH = 128, /* A shallower part would spend more on its results than on its terms. */
    DEEP_PART = 512,        /* The results of a part this deep cost next to nothing. */
    LONGEST_RUN = 8192,     /* Two sets of tiles of this depth take a small GPU about 50 ms. */
    /* A tile's item has at most this many loop iterations, if the compiler unrolls no loop. */
    ITERATIONS_PER_DEPTH = 40,
    FIXED_ITERATIONS = 1024,
    SECTOR_ITEMS = 8, /* So many neighbours read 128 bytes in quads, or 32 in floats. */
    LONG_ROW_ITEMS = 32,
    LEAST_TURNS = 4, /* An item of a cluster should load this often, to pay for adding up the cluster's sums. */
    MOST_TURNS = 512 /* This bounds the time of a thin product's group, and keeps within any known cap on loops. */
};

/* Gives the groups that keep enough loads under way to reach the bandwidth, which are more than arithmetic needs. */
static uint64_t streaming_groups(const kiln_device_info *device)
{
    return 4 * kn_gemm_busy_groups(device);
}

uint32_t kn_gemm_parts(const kiln_device_info *device, kn_gemm_size size, uint64_t count)
{
    uint64_t tiles = kn_divide_up(size.rows, SMALLEST_TILE) * kn_divide_up(size.columns, SMALLEST_TILE);
    uint64_t groups = KN_MAX(kn_saturating_mul(tiles, count) / 4, 1);
    uint64_t to_be_busy = KN_MIN(kn_divide_up(kn_gemm_busy_groups(device), groups), size.depth / LEAST_PART_DEPTH);
    uint64_t to_hide_loads = KN_MIN(streaming_groups(device) / groups, size.depth / DEEP_PART);
    return (uint32_t)KN_MAX(KN_MAX(to_be_busy, to_hide_loads), 1);
}

/* A launch of under two full sets of groups leaves much of the device idle, so a slice may be stretched to have them.
 * It stays under four times its size. */
uint64_t kn_gemm_groups_per_launch(const kn_kernels *kernels, uint64_t groups, kn_slice each)
{
    uint32_t full_group = kiln_context_hints(kiln_queue_context(kernels->queue))->group_size;
    uint64_t two_sets = UINT64_C(2) * kernels->filling_groups * KN_MAX(full_group / kernels->group, 1);
    uint64_t fitting = KN_MIN(kernels->slice_products / each.products, kernels->slice_elements / each.elements);
    uint64_t least = KN_MAX(KN_MIN(two_sets, 2 * fitting), 1);
    uint64_t launches = KN_MIN(kn_divide_up(groups, KN_MAX(fitting, 1)), groups / least);
    return kn_divide_up(groups, KN_MAX(launches, 1));
}

/* A task's results, and the most depths that it adds in one launch. */
static kn_gemm_size task_size(const kn_kernels *kernels, const gemm_launch *launch)
{
    uint64_t cluster = launch->cluster;
    if (cluster)
        return (kn_gemm_size){GEMM_BLOCK, kernels->group / cluster * GEMM_BLOCK, cluster * GEMM_BLOCK * MOST_TURNS};
    kn_gemm_shape shape = kn_gemm_shape_for(kernels);
    uint32_t iterations = kernels->loop_cap ? KN_MAX(kernels->loop_cap, 2 * FIXED_ITERATIONS) : UINT32_MAX;
    uint64_t run = KN_MIN((iterations - FIXED_ITERATIONS) / ITERATIONS_PER_DEPTH, LONGEST_RUN);
    return (kn_gemm_size){shape.task_rows, shape.task_columns, run - run % GEMM_GPU_DEPTH_STEP};
}

/* Each run of depths adds to what the runs before it have written. */
kiln_status kn_gemm_launch(const kn_kernels *kernels, const kn_gemm_products *products)
{
    gemm_launch launch = products->launch;
    const kn_gemm_size task = task_size(kernels, &launch);
    uint64_t tasks = kn_divide_up(launch.out.rows, task.rows) * kn_divide_up(launch.out.columns, task.columns) *
                     launch.parts * products->count;
    launch.part_depth = (uint32_t)kn_round_up(kn_divide_up(KN_MAX(launch.depth, 1), launch.parts), GEMM_GPU_DEPTH_STEP);
    for (; launch.run_start < launch.part_depth; launch.run_start += launch.run_depth) {
        launch.run_depth = (uint32_t)KN_MIN(task.depth, launch.part_depth - launch.run_start);
        uint64_t results = task.rows * task.columns;
        const kn_slice each = {results + (launch.cluster ? task.columns * launch.run_depth : 0),
                               results * launch.run_depth};
        uint64_t most = kn_gemm_groups_per_launch(kernels, tasks, each);
        for (uint64_t first = 0; first < tasks; first += most) {
            uint64_t groups = KN_MIN(most, tasks - first);
            const kn_slice work = {groups * each.elements, groups * each.products};
            launch.first_task = (uint32_t)first;
            KILN_TRY(KN_LAUNCH_SLICE(kernels, work, launch.cluster ? "gemm_thin" : "gemm", groups,
                                     kiln_arg_buffer(products->out), kiln_arg_buffer(products->left),
                                     kiln_arg_buffer(products->right), KN_ARG_STRUCT(launch)));
        }
        launch.beta = 1;
    }
    return KILN_OK;
}

static gemm_operand strided(int64_t offset, int64_t line_stride, int64_t depth_stride, bool along_depth)
{
    gemm_operand operand = {.offset = offset,
                            .panel_stride = GEMM_GPU_PANEL * line_stride,
                            .line_stride = line_stride,
                            .depth_stride = depth_stride,
                            .near_stride = along_depth ? depth_stride : line_stride,
                            .far_stride = along_depth ? line_stride : depth_stride,
                            .along_depth = along_depth};
    operand.has_quads = operand.near_stride == 1 && operand.far_stride % 4 == 0 && offset % 4 == 0;
    return operand;
}

gemm_operand kn_gemm_packed(int64_t line_stride, int64_t depth_stride, int64_t step)
{
    gemm_operand operand = strided(0, line_stride, depth_stride, depth_stride == 1);
    operand.step = step;
    return operand;
}

gemm_operand kn_gemm_panels(uint32_t columns, uint32_t depth)
{
    gemm_operand operand = kn_gemm_packed(1, GEMM_GPU_PANEL, (int64_t)kn_round_up(columns, GEMM_GPU_PANEL) * depth);
    operand.panel_stride *= depth;
    return operand;
}

/* `axis` is the one that counts the lines. The stride of an axis with one element may be anything, and is not used. */
static gemm_operand operand_of(const kiln_tensor *matrix, int axis)
{
    if (kn_element_count(matrix) == 0)
        return (gemm_operand){0};
    int64_t line_stride = matrix->shape[axis] > 1 ? matrix->strides[axis] : 0;
    int64_t depth_stride = matrix->shape[!axis] > 1 ? matrix->strides[!axis] : 0;
    bool along = line_stride == 0 || (depth_stride != 0 && kn_magnitude(depth_stride) <= kn_magnitude(line_stride));
    return strided(matrix->offset, line_stride, depth_stride, along);
}

void kn_gemm_transpose(kn_gemm_products *products)
{
    const kn_gemm_products old = *products;
    const gemm_matrix out = old.launch.out;
    products->left = old.right;
    products->right = old.left;
    products->launch.left = old.launch.right;
    products->launch.right = old.launch.left;
    products->launch.out = (gemm_matrix){out.offset, out.column_stride, out.row_stride, out.columns, out.rows};
}

/* Work for clusters: each of `owners` has so many loads to add up. */
typedef struct cluster_work {
    uint64_t owners;
    uint64_t layers; /* This many sets of owners each have their own groups. */
    uint64_t loads;
    bool consecutive; /* A cluster's loads lie side by side. Otherwise those of neighbouring owners do. */
} cluster_work;

static uint64_t groups_for(const kn_kernels *kernels, const cluster_work *work, uint32_t cluster)
{
    return kn_divide_up(work->owners, kernels->group / cluster) * work->layers;
}

/* A cluster grows until its loads are coalesced, its group has no idle items, and there are enough groups. */
static uint32_t cluster_for(const kn_kernels *kernels, const cluster_work *work)
{
    uint32_t size = 1;
    for (; size < kernels->group && size < work->loads; size *= 2) {
        uint32_t owners_if_grown = kernels->group / size / 2;
        bool is_long = work->loads >= UINT64_C(2) * size * LEAST_TURNS;
        bool reads_better = work->consecutive && size < (is_long ? LONG_ROW_ITEMS : SECTOR_ITEMS);
        bool fills_device = groups_for(kernels, work, size) < streaming_groups(kn_device_of(kernels->queue)) &&
                            (work->consecutive || owners_if_grown >= SECTOR_ITEMS);
        if (!reads_better && !fills_device && work->owners > owners_if_grown)
            break;
    }
    return size;
}

static void plan_thin(gemm_launch *launch, const kn_kernels *kernels)
{
    const cluster_work work = {kn_divide_up(launch->out.columns, GEMM_BLOCK),
                               kn_divide_up(launch->out.rows, GEMM_BLOCK), kn_divide_up(launch->depth, GEMM_BLOCK),
                               launch->right.along_depth};
    launch->cluster = cluster_for(kernels, &work);
    launch->turn_depth = launch->cluster * GEMM_BLOCK;
    launch->left_turn = launch->turn_depth * launch->left.depth_stride;
    launch->right_turn = launch->turn_depth * launch->right.depth_stride;
    uint64_t shortfall = streaming_groups(kn_device_of(kernels->queue)) / groups_for(kernels, &work, launch->cluster);
    launch->parts = (uint32_t)KN_MAX(KN_MIN(shortfall, work.loads / launch->cluster / LEAST_TURNS), 1);
}

kiln_status kn_gpu_product_plan(kn_gpu_product *product, kiln_queue *queue, const kiln_tensor *out,
                                const kiln_tensor *a, const kiln_tensor *b, const kn_tile_config *tile)
{
    const kn_gemm_size size = {(uint64_t)a->shape[0], (uint64_t)b->shape[1], (uint64_t)a->shape[1]};
    *product = (kn_gpu_product){.work = {.out = out->buffer,
                                         .left = size.depth ? a->buffer : NULL,
                                         .right = size.depth ? b->buffer : NULL,
                                         .count = 1,
                                         .launch = {.out = kn_gemm_matrix_of(out),
                                                    .left = operand_of(a, 0),
                                                    .right = operand_of(b, 1),
                                                    .depth = (uint32_t)size.depth}}};
    gemm_launch *launch = &product->work.launch;
    bool is_thin = KN_MIN(size.rows, size.columns) < THIN_BELOW;
    if (is_thin ? size.columns < size.rows : kn_magnitude(out->strides[0]) < kn_magnitude(out->strides[1]))
        kn_gemm_transpose(&product->work);
    if (is_thin) {
        KILN_TRY(kn_kernels_get(&product->thin, queue, &kn_gemm_thin_program, 0));
        plan_thin(launch, &product->thin);
        return KILN_OK;
    }
    launch->parts = kn_gemm_parts(kn_device_of(queue), size, 1);
    KILN_TRY(kn_gemm_kernels_get(&product->tiled, queue, size, launch->parts, tile));
    return launch->parts > 1 ? kn_kernels_get(&product->thin, queue, &kn_gemm_thin_program, 0) : KILN_OK;
}

static kiln_status multiply(const kn_gpu_product *product, kn_gemm_products work, float alpha, float beta)
{
    work.launch.alpha = alpha;
    work.launch.beta = beta;
    return kn_gemm_launch(work.launch.cluster ? &product->thin : &product->tiled, &work);
}

/* A depth is split only if the results are few, so one launch adds all of their parts. */
static kiln_status multiply_and_add_parts(const kn_gpu_product *product, kiln_buffer *parts, float alpha, float beta)
{
    kn_gemm_products split = product->work;
    const gemm_matrix out = split.launch.out;
    const cluster_work sums = {(uint64_t)out.rows * out.columns, 1, split.launch.parts / LEAST_TURNS, false};
    split.out = parts;
    split.launch.out = (gemm_matrix){0, out.columns, 1, out.rows, out.columns};
    split.launch.part_step = (int64_t)sums.owners;
    KILN_TRY(multiply(product, split, 1, 0));
    uint32_t cluster = cluster_for(&product->thin, &sums);
    return KN_LAUNCH(&product->thin, "gemm_add_parts", groups_for(&product->thin, &sums, cluster),
                     kiln_arg_buffer(product->work.out), kiln_arg_buffer(parts), KN_ARG_STRUCT(out),
                     kiln_arg_u32(split.launch.parts), kiln_arg_u32(cluster), kiln_arg_f32(alpha), kiln_arg_f32(beta));
}

kiln_status kn_gpu_product_run(const kn_gpu_product *product, float alpha, float beta)
{
    const gemm_launch *launch = &product->work.launch;
    if (launch->parts == 1)
        return multiply(product, product->work, alpha, beta);
    kiln_buffer *parts = NULL;
    uint64_t floats = (uint64_t)launch->out.rows * launch->out.columns * launch->parts;
    KILN_TRY(kiln_scratch_borrow(product->thin.queue, &parts, floats * sizeof(float)));
    kiln_status status = multiply_and_add_parts(product, parts, alpha, beta);
    kiln_scratch_return(product->thin.queue, &parts);
    return status;
}
