#include "svm/kernel/matrix.h"

enum {
    TASKS_PER_UNIT = 8, /* With fewer strips than this for each compute unit, a block's requests are split too. */
    /* Scratch may exceed the size of the data by this much. Past that, fewer cores work. */
    SPARE_SCRATCH_BYTES = 128 << 20,
    MERGE_COST = 16, /* The cost of a step through two sparse rows, in multiply-adds. */
    SPANS_PER_UNIT = 3,
    MAX_SPAN = 4096,
    FIXED_ITERATIONS = 256, /* The loop iterations of a tile, besides those over the features. */
    FUNCTION_COST = 32,     /* The multiply-adds that a kernel function and the use of its value take. */
    /* A work-item's loops take about this many iterations for each entry that it puts in a panel or looks up. */
    ITERATIONS_PER_ENTRY = 12,
    /* The work-groups of one launch have different amounts of work, so it takes several sets to keep a device busy. */
    GROUP_SETS = 4
};

/* Gives the number of columns in a task if the cpu family makes its strips out of the requests, and otherwise 0. */
static uint32_t span_of(const kn_kernel_matrix *matrix)
{
    const kn_svm_device *device = matrix->device;
    if (device->kernels.gpu || matrix->function.layout != SVM_SPARSE_WIDE || matrix->rows != matrix->columns)
        return 0;
    uint64_t span = KN_MIN(matrix->rows->count / (SPANS_PER_UNIT * device->kernels.compute_units) + 1, MAX_SPAN);
    return (uint32_t)kn_round_up(span, device->strip_columns);
}

void kn_row_store_release(kn_row_store *store)
{
    kiln_buffer_destroy(&store->pool);
    kiln_buffer_destroy(&store->requests);
    kiln_buffer_destroy(&store->slot_of);
}

kiln_status kn_row_store_request_first(kn_row_store *store, const kn_svm_device *device, uint32_t count)
{
    kn_bytes requests = {0};
    for (uint32_t row = 0; row < count; row++)
        kn_bytes_append(&requests, &(svm_request){row, row}, sizeof(svm_request));
    return kn_svm_upload_bytes(device, &store->requests, &requests);
}

static bool uses_panels(const kn_kernel_matrix *matrix)
{
    return matrix->device->kernels.gpu && matrix->function.layout != SVM_DENSE;
}

static uint32_t tile_rows(const kn_kernel_matrix *matrix)
{
    return uses_panels(matrix) ? SVM_PANEL_ROWS : matrix->device->strip_rows;
}

static uint32_t tile_columns(const kn_kernel_matrix *matrix)
{
    return uses_panels(matrix) ? matrix->device->kernels.group : matrix->device->strip_columns;
}

void kn_kernel_matrix_plan_block(kn_kernel_matrix *matrix, uint32_t block, uint32_t width)
{
    uint32_t step = KN_MAX(span_of(matrix), tile_columns(matrix));
    for (svm_strip strip = {block, 0}; strip.column < width; strip.column += step)
        kn_bytes_append(&matrix->strips.planned, &strip, sizeof strip);
}

static uint32_t segment_columns(const kn_kernels *kernels)
{
    return kernels->gpu ? kernels->group : SVM_CPU_SEGMENT;
}

void kn_kernel_matrix_plan_sums(kn_kernel_matrix *matrix, svm_segment segment, uint32_t width)
{
    uint32_t step = segment_columns(&matrix->device->kernels);
    for (; segment.column < width; segment.column += step)
        kn_bytes_append(&matrix->segments.planned, &segment, sizeof segment);
}

static void drop_slices(kn_task_list *tasks)
{
    for (size_t i = 0; i < tasks->slice_count; i++)
        kiln_buffer_destroy(&tasks->slices[i]);
    free(tasks->slices);
    tasks->slices = NULL;
    tasks->slice_count = 0;
}

void kn_kernel_matrix_forget_plan(kn_kernel_matrix *matrix)
{
    matrix->strips.planned.size = matrix->segments.planned.size = 0;
    matrix->strips.planned.failed = matrix->segments.planned.failed = false;
}

static kiln_status upload_slices(kn_task_list *tasks, const kn_svm_device *device, size_t task_size,
                                 uint64_t tasks_per_slice)
{
    const kn_bytes planned = tasks->planned;
    drop_slices(tasks);
    KILN_TRY(kn_bytes_status(&planned));
    uint64_t count = planned.size / task_size;
    tasks->slices = kn_allocate(kn_divide_up(count, tasks_per_slice), sizeof(kiln_buffer *));
    if (!tasks->slices)
        return KILN_ERR_OUT_OF_MEMORY;
    for (uint64_t first = 0; first < count; first += tasks_per_slice)
        KILN_TRY(kn_svm_upload(device, &tasks->slices[tasks->slice_count++], planned.data + first * task_size,
                               KN_MIN(tasks_per_slice, count - first), task_size));
    return KILN_OK;
}

/* Gives how many tasks of this cost fit the budget, and at least one. */
static uint64_t tasks_within(uint64_t budget, uint64_t cost)
{
    return KN_MIN(KN_MAX(budget / KN_MAX(cost, 1), 1), UINT32_MAX);
}

static uint64_t products_per_value(const kn_kernel_matrix *matrix)
{
    if (matrix->function.layout == SVM_DENSE)
        return matrix->function.depth;
    return 1 + (uint64_t)matrix->rows->longest + matrix->columns->longest;
}

/* Gives the loop iterations of one work-item in one tile of the gpu family. At worst, a panel uses up the window of
 * only one of its points. */
static uint64_t iterations_per_tile(const kn_kernel_matrix *matrix)
{
    if (!uses_panels(matrix))
        return FIXED_ITERATIONS + 2 * (uint64_t)matrix->function.depth;
    uint32_t group = matrix->device->kernels.group;
    uint64_t window = SVM_PANEL_WINDOW(group);
    uint64_t panels = 1 + SVM_PANEL_ROWS * (uint64_t)matrix->rows->longest / window;
    return FIXED_ITERATIONS +
           ITERATIONS_PER_ENTRY * (panels * (SVM_PANEL_ROWS * window / group) + matrix->columns->longest);
}

static uint64_t mean_entries(const kn_points *points)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < SVM_SHARDS && points->shards[i]; i++)
        bytes += kiln_buffer_size(points->shards[i]);
    return bytes ? kn_divide_up(bytes / sizeof(svm_entry), points->count) : points->longest;
}

uint64_t kn_kernel_matrix_value_cost(const kn_kernel_matrix *matrix)
{
    const svm_function *function = &matrix->function;
    if (function->layout == SVM_DENSE)
        return FUNCTION_COST + (uint64_t)function->depth * (function->differences ? 2 : 1);
    /* A value of a precomputed kernel has a cache line to itself. */
    if (function->layout == SVM_PRECOMPUTED)
        return KN_LINE_COST;
    return FUNCTION_COST + KN_GPU_ENTRY_COST * (mean_entries(matrix->rows) + mean_entries(matrix->columns)) / 2;
}

static uint64_t tile_cost(const kn_kernel_matrix *matrix)
{
    return kn_saturating_mul((uint64_t)tile_rows(matrix) * tile_columns(matrix), kn_kernel_matrix_value_cost(matrix));
}

/* A work-group takes few enough tiles that a slice has room for several sets of work-groups. */
static uint64_t wanted_gpu_parts(const kn_kernel_matrix *matrix, uint64_t strips, uint64_t tiles)
{
    const kn_kernels *kernels = &matrix->device->kernels;
    uint64_t groups = GROUP_SETS * (uint64_t)kernels->filling_groups;
    uint64_t own_tiles = kernels->loop_cap ? 1 : tasks_within(kernels->slice_products / groups, tile_cost(matrix));
    return KN_MAX(kn_divide_up(groups, strips), kn_divide_up(tiles, own_tiles));
}

static kiln_status upload_tasks(kn_kernel_matrix *matrix)
{
    const kn_svm_device *device = matrix->device;
    const kn_kernels *kernels = &device->kernels;
    uint64_t strip_products =
        kn_saturating_mul(matrix->most_requests * device->strip_columns,
                          products_per_value(matrix) * (matrix->function.layout == SVM_DENSE ? 1 : MERGE_COST));
    uint64_t strips_per_slice = kernels->gpu ? UINT32_MAX : tasks_within(kernels->slice_products, strip_products);
    uint64_t segments_per_slice =
        kernels->gpu ? UINT32_MAX : tasks_within(kernels->slice_elements, matrix->most_terms * SVM_CPU_SEGMENT);
    uint64_t strips = KN_MAX(KN_MIN(matrix->strips.planned.size / sizeof(svm_strip), strips_per_slice), 1);
    uint64_t tiles = kn_divide_up(matrix->most_requests, tile_rows(matrix));
    uint64_t wanted = kernels->gpu ? wanted_gpu_parts(matrix, strips, tiles)
                                   : kn_divide_up((uint64_t)TASKS_PER_UNIT * kernels->compute_units, strips);
    matrix->parts = (uint32_t)KN_MIN(KN_MIN(wanted, tiles), UINT32_MAX / strips);
    KILN_TRY(upload_slices(&matrix->strips, device, sizeof(svm_strip), strips_per_slice));
    return upload_slices(&matrix->segments, device, sizeof(svm_segment), segments_per_slice);
}

kiln_status kn_kernel_matrix_commit_plan(kn_kernel_matrix *matrix, const svm_block *blocks, uint32_t block_count,
                                         uint64_t most_requests, uint64_t most_terms)
{
    matrix->most_requests = most_requests;
    matrix->most_terms = most_terms;
    kiln_status status = kn_svm_upload(matrix->device, &matrix->blocks, blocks, block_count, sizeof *blocks);
    if (status == KILN_OK)
        status = upload_tasks(matrix);
    kn_kernel_matrix_forget_plan(matrix);
    KILN_TRY(status);
    return kn_check_iterations(&matrix->device->kernels, "svm",
                               KN_MAX(iterations_per_tile(matrix), 2 * most_terms + FIXED_ITERATIONS));
}

static kiln_status make_scratch(kn_kernel_matrix *matrix, uint64_t floats)
{
    if (matrix->function.layout == SVM_DENSE)
        return kn_svm_reserve_for_kernels(matrix->device, &matrix->scratch, floats * matrix->workers, sizeof(float));
    return kn_svm_filled(matrix->device, &matrix->scratch, 0, floats * matrix->workers, sizeof(float));
}

/* cl/svm/strip_cpu.h has the layout of the scratch. */
kiln_status kn_kernel_matrix_reserve_scratch(kn_kernel_matrix *matrix, uint64_t strips)
{
    const kn_svm_device *device = matrix->device;
    const svm_function *function = &matrix->function;
    uint64_t rows = function->layout == SVM_PRECOMPUTED ? 0 : strips * (1 + kn_round_up(function->depth, 4));
    if (function->layout == SVM_SPARSE_WIDE)
        rows = function->depth / device->strip_columns + 2 + KN_MIN(function->depth, matrix->columns->strip_entries);
    uint64_t floats = (rows + SVM_CPU_TERMS) * device->strip_columns;
    if (device->kernels.gpu || floats <= matrix->scratch_floats)
        return KILN_OK;
    uint64_t budget = SPARE_SCRATCH_BYTES + kiln_buffer_size(matrix->rows->shards[0]);
    uint64_t affordable =
        KN_MIN(budget, kiln_context_device(device->context)->max_buffer_bytes) / sizeof(float) / floats;
    matrix->workers = (uint32_t)KN_MIN(KN_MAX(affordable, 1), device->kernels.compute_units);
    matrix->scratch_floats = 0;
    kiln_status status = make_scratch(matrix, floats);
    while (matrix->workers > 1 && kn_svm_may_retry(device->kernels.queue, status)) {
        matrix->workers /= 2;
        status = make_scratch(matrix, floats);
    }
    KILN_TRY(status);
    matrix->scratch_floats = floats;
    return KILN_OK;
}

void kn_kernel_matrix_add_scratch_args(kn_args *args, const kn_kernel_matrix *matrix)
{
    if (!matrix->device->kernels.gpu)
        KN_ADD_ARGS(args, kiln_arg_buffer(matrix->scratch), kiln_arg_u64(matrix->scratch_floats));
    KN_ADD_ARGS(args, KN_ARG_STRUCT(matrix->function));
    kn_points_add_shards(args, matrix->rows, matrix->columns == matrix->rows ? NULL : matrix->columns->table);
    args->most_workers = matrix->workers;
}

static const char *gpu_kernel_for(const kn_kernel_matrix *matrix)
{
    if (uses_panels(matrix))
        return "svm_rows_by_panels";
    return matrix->function.differences ? "svm_rows_by_differences" : "svm_rows_by_products";
}

static kiln_status launch_rows(const kn_kernel_matrix *matrix, uint32_t strips, kn_args *args)
{
    const kn_svm_device *device = matrix->device;
    uint64_t tasks = (uint64_t)strips * matrix->parts;
    if (!device->kernels.gpu) {
        KN_ADD_ARGS(args, kiln_arg_u32(matrix->parts), kiln_arg_u32(span_of(matrix)));
        kn_kernel_matrix_add_scratch_args(args, matrix);
        return kn_svm_launch_tasks(device, "svm_compute_rows", tasks, args);
    }
    const svm_grid grid = {strips, matrix->parts, matrix->is_square};
    KN_ADD_ARGS(args, KN_ARG_STRUCT(grid));
    kn_kernel_matrix_add_scratch_args(args, matrix);
    uint64_t own_tiles = kn_divide_up(matrix->most_requests, (uint64_t)tile_rows(matrix) * KN_MAX(matrix->parts, 1));
    return kn_svm_launch_sliced(device, gpu_kernel_for(matrix), tasks, kn_saturating_mul(own_tiles, tile_cost(matrix)),
                                args);
}

kiln_status kn_kernel_matrix_compute_rows(const kn_kernel_matrix *matrix, const kn_row_store *store)
{
    for (size_t i = 0; i < matrix->strips.slice_count; i++) {
        kiln_buffer *strips = matrix->strips.slices[i];
        kn_args args = {0};
        KN_ADD_ARGS(&args, kiln_arg_buffer(store->pool), kiln_arg_buffer(matrix->blocks), kiln_arg_buffer(strips),
                    kiln_arg_buffer(store->requests), kiln_arg_buffer(matrix->rows->table),
                    kiln_arg_buffer(matrix->columns->table));
        KILN_TRY(launch_rows(matrix, (uint32_t)(kiln_buffer_size(strips) / sizeof(svm_strip)), &args));
    }
    return KILN_OK;
}

static kiln_status launch_sums(const kn_kernel_matrix *matrix, bool is_stored, uint64_t segments, kn_args *args)
{
    const kn_svm_device *device = matrix->device;
    const char *name = is_stored ? "svm_add_rows" : "svm_add_uncached";
    if (!device->kernels.gpu)
        return kn_svm_launch_tasks(device, name, segments, args);
    uint64_t cost = is_stored ? KN_FETCH_COST : kn_kernel_matrix_value_cost(matrix);
    return kn_svm_launch_sliced(device, name, segments, matrix->most_terms * device->kernels.group * cost, args);
}

kiln_status kn_kernel_matrix_add_rows(const kn_kernel_matrix *matrix, const kn_row_store *store, kiln_buffer *sums,
                                      kiln_buffer *lists, kiln_buffer *terms)
{
    for (size_t i = 0; i < matrix->segments.slice_count; i++) {
        kiln_buffer *segments = matrix->segments.slices[i];
        kn_args args = {0};
        KN_ADD_ARGS(&args, kiln_arg_buffer(sums), kiln_arg_buffer(segments), kiln_arg_buffer(lists),
                    kiln_arg_buffer(terms), kiln_arg_buffer(matrix->blocks));
        if (store->pool) {
            KN_ADD_ARGS(&args, kiln_arg_buffer(store->pool), kiln_arg_buffer(store->slot_of),
                        kiln_arg_u32(matrix->rows->count));
        } else {
            KN_ADD_ARGS(&args, kiln_arg_buffer(matrix->rows->table));
            kn_kernel_matrix_add_scratch_args(&args, matrix);
        }
        KILN_TRY(launch_sums(matrix, store->pool != NULL, kiln_buffer_size(segments) / sizeof(svm_segment), &args));
    }
    return KILN_OK;
}

void kn_kernel_matrix_release(kn_kernel_matrix *matrix)
{
    kiln_buffer_destroy(&matrix->blocks);
    kiln_buffer_destroy(&matrix->scratch);
    drop_slices(&matrix->strips);
    drop_slices(&matrix->segments);
    free(matrix->strips.planned.data);
    free(matrix->segments.planned.data);
    *matrix = (kn_kernel_matrix){0};
}
