#include "svm/kernel/lines.h"

enum {
    TASKS_PER_UNIT = 8,                /* with fewer strips than this, a block's requests are shared out too */
    SPARE_WORKSPACE_BYTES = 128 << 20, /* beyond the size of the data; past that, fewer cores work */
    MERGE_COST = 16,                   /* in multiply-adds, of a step through two sparse rows */
    SPANS_PER_UNIT = 3,
    MAX_SPAN = 4096,
    FIXED_TURNS = 256 /* of a tile's loops, besides those over the features */
};

/* The columns of a task, where the cpu family makes its strips of the requests; else 0. */
static uint32_t span_of(const kn_lines *lines)
{
    const kn_svm_device *device = lines->device;
    if (device->kernels.gpu || lines->function.layout != SVM_WIDE || lines->rows != lines->columns)
        return 0;
    uint64_t span = KN_MIN(lines->rows->count / (SPANS_PER_UNIT * device->kernels.compute_units) + 1, MAX_SPAN);
    return (uint32_t)kn_round_up(span, device->strip_columns);
}

kiln_status kn_lines_request_first(kn_lines *lines, uint32_t count)
{
    kn_bytes requests = {0};
    for (uint32_t row = 0; row < count; row++)
        kn_bytes_append(&requests, &(svm_request){row, row}, sizeof(svm_request));
    return kn_svm_upload_bytes(lines->device, &lines->requests, &requests);
}

void kn_lines_plan_block(kn_lines *lines, uint32_t block, uint32_t width)
{
    uint32_t step = KN_MAX(span_of(lines), lines->device->strip_columns);
    for (svm_strip strip = {block, 0}; strip.column < width; strip.column += step)
        kn_bytes_append(&lines->strips.planned, &strip, sizeof strip);
}

static uint32_t piece_columns(const kn_kernels *kernels)
{
    return kernels->gpu ? kernels->group : SVM_CPU_PIECE;
}

void kn_lines_plan_sums(kn_lines *lines, svm_piece piece, uint32_t width)
{
    uint32_t step = piece_columns(&lines->device->kernels);
    for (; piece.column < width; piece.column += step)
        kn_bytes_append(&lines->pieces.planned, &piece, sizeof piece);
}

static void drop_slices(kn_task_list *tasks)
{
    for (size_t i = 0; i < tasks->slice_count; i++)
        kiln_buffer_destroy(&tasks->slices[i]);
    free(tasks->slices);
    tasks->slices = NULL;
    tasks->slice_count = 0;
}

static void forget_plan(kn_task_list *tasks)
{
    tasks->planned.size = 0;
    tasks->planned.failed = false;
}

void kn_lines_forget_plan(kn_lines *lines)
{
    forget_plan(&lines->strips);
    forget_plan(&lines->pieces);
}

static kiln_status upload_slices(kn_task_list *tasks, const kn_svm_device *device, size_t task_size,
                                 uint64_t tasks_per_slice)
{
    kn_bytes planned = tasks->planned;
    forget_plan(tasks);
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

/* How many tasks of this cost fit the budget: at least one, and no more than there can be. */
static uint64_t tasks_within(uint64_t budget, uint64_t cost)
{
    return KN_MIN(KN_MAX(budget / KN_MAX(cost, 1), 1), UINT32_MAX);
}

static uint64_t products_per_value(const kn_lines *lines)
{
    if (lines->function.layout == SVM_DENSE)
        return lines->function.depth;
    return 1 + (uint64_t)lines->rows->longest + lines->columns->longest;
}

/* Those of one item, in one tile of the gpu family. */
static uint64_t turns_per_tile(const kn_lines *lines)
{
    const kn_svm_device *device = lines->device;
    uint64_t values = (uint64_t)device->strip_rows * device->strip_columns / device->kernels.group;
    return FIXED_TURNS + (lines->function.layout == SVM_DENSE ? 2 : 2 * values) * products_per_value(lines);
}

kiln_status kn_lines_commit_plan(kn_lines *lines, uint64_t most_requests, uint64_t most_terms)
{
    const kn_svm_device *device = lines->device;
    const kn_kernels *kernels = &device->kernels;
    uint64_t strip_products =
        kn_saturating_mul(most_requests * device->strip_columns,
                          products_per_value(lines) * (lines->function.layout == SVM_DENSE ? 1 : MERGE_COST));
    uint64_t strips_per_slice = tasks_within(kernels->slice_products, strip_products);
    uint64_t strips = KN_MAX(KN_MIN(lines->strips.planned.size / sizeof(svm_strip), strips_per_slice), 1);
    uint64_t wanted =
        kernels->loop_cap ? UINT32_MAX : kn_divide_up((uint64_t)TASKS_PER_UNIT * kernels->compute_units, strips);
    lines->parts = (uint32_t)KN_MIN(wanted, kn_divide_up(most_requests, device->strip_rows));
    kiln_status status = upload_slices(&lines->strips, device, sizeof(svm_strip), strips_per_slice);
    if (status == KILN_OK)
        status = upload_slices(&lines->pieces, device, sizeof(svm_piece),
                               tasks_within(kernels->slice_elements, most_terms * piece_columns(kernels)));
    forget_plan(&lines->pieces);
    KILN_TRY(status);
    return kn_check_iterations(kernels, "svm", KN_MAX(turns_per_tile(lines), 2 * most_terms + FIXED_TURNS));
}

static kiln_status make_workspace(kn_lines *lines, uint64_t floats)
{
    if (lines->function.layout == SVM_DENSE)
        return kn_svm_reserve(lines->device, &lines->workspace, floats * lines->workers, sizeof(float));
    return kn_svm_filled(lines->device, &lines->workspace, 0, floats * lines->workers, sizeof(float));
}

/* cl/svm/strip_cpu.h has the layout. */
kiln_status kn_lines_reserve_workspace(kn_lines *lines, uint64_t strips)
{
    const kn_svm_device *device = lines->device;
    const svm_function *function = &lines->function;
    uint64_t rows = function->layout == SVM_LOOKUP ? 0 : strips * (1 + kn_round_up(function->depth, 4));
    if (function->layout == SVM_WIDE)
        rows = function->depth / device->strip_columns + 2 + KN_MIN(function->depth, lines->columns->strip_entries);
    uint64_t floats = (rows + SVM_CPU_TERMS) * device->strip_columns;
    if (device->kernels.gpu || floats <= lines->workspace_floats)
        return KILN_OK;
    uint64_t budget = SPARE_WORKSPACE_BYTES + kiln_buffer_size(lines->rows->shards[0]);
    uint64_t affordable =
        KN_MIN(budget, kiln_context_device(device->context)->max_buffer_bytes) / sizeof(float) / floats;
    lines->workers = (uint32_t)KN_MIN(KN_MAX(affordable, 1), device->kernels.compute_units);
    lines->workspace_floats = 0;
    kiln_status status = make_workspace(lines, floats);
    while (lines->workers > 1 && kn_svm_may_retry(device->kernels.queue, status)) {
        lines->workers /= 2;
        status = make_workspace(lines, floats);
    }
    KILN_TRY(status);
    lines->workspace_floats = floats;
    return KILN_OK;
}

void kn_lines_add_workbench(kn_args *args, const kn_lines *lines)
{
    if (!lines->device->kernels.gpu)
        KN_ADD_ARGS(args, kiln_arg_buffer(lines->workspace), kiln_arg_u64(lines->workspace_floats));
    KN_ADD_ARGS(args, KN_ARG_STRUCT(lines->function));
    kn_points_add_shards(args, lines->rows, lines->columns == lines->rows ? NULL : lines->columns->table);
    args->most_workers = lines->workers;
}

static const char *kernel_for(const kn_lines *lines)
{
    if (!lines->device->kernels.gpu)
        return "svm_compute_lines";
    if (lines->function.layout != SVM_DENSE)
        return "svm_lines_one_by_one";
    return lines->function.differences ? "svm_lines_by_differences" : "svm_lines_by_products";
}

kiln_status kn_lines_compute(const kn_lines *lines)
{
    for (size_t i = 0; i < lines->strips.slice_count; i++) {
        kiln_buffer *strips = lines->strips.slices[i];
        kn_args args = {0};
        KN_ADD_ARGS(&args, kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->blocks), kiln_arg_buffer(strips),
                    kiln_arg_buffer(lines->requests), kiln_arg_buffer(lines->rows->table),
                    kiln_arg_buffer(lines->columns->table), kiln_arg_u32(lines->parts));
        if (!lines->device->kernels.gpu)
            KN_ADD_ARGS(&args, kiln_arg_u32(span_of(lines)));
        kn_lines_add_workbench(&args, lines);
        KILN_TRY(kn_svm_launch_tasks(lines->device, kernel_for(lines),
                                     kiln_buffer_size(strips) / sizeof(svm_strip) * lines->parts, &args));
    }
    return KILN_OK;
}

kiln_status kn_lines_add(const kn_lines *lines, kiln_buffer *sums, kiln_buffer *lists, kiln_buffer *terms)
{
    for (size_t i = 0; i < lines->pieces.slice_count; i++) {
        kiln_buffer *pieces = lines->pieces.slices[i];
        kn_args args = {0};
        KN_ADD_ARGS(&args, kiln_arg_buffer(sums), kiln_arg_buffer(pieces), kiln_arg_buffer(lists),
                    kiln_arg_buffer(terms), kiln_arg_buffer(lines->blocks));
        if (lines->pool) {
            KN_ADD_ARGS(&args, kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->slot_of),
                        kiln_arg_u32(lines->rows->count));
        } else {
            KN_ADD_ARGS(&args, kiln_arg_buffer(lines->rows->table));
            kn_lines_add_workbench(&args, lines);
        }
        KILN_TRY(kn_svm_launch_tasks(lines->device, lines->pool ? "svm_add_lines" : "svm_add_directly",
                                     kiln_buffer_size(pieces) / sizeof(svm_piece), &args));
    }
    return KILN_OK;
}

void kn_lines_release(kn_lines *lines)
{
    kiln_buffer_destroy(&lines->pool);
    kiln_buffer_destroy(&lines->blocks);
    kiln_buffer_destroy(&lines->requests);
    kiln_buffer_destroy(&lines->slot_of);
    kiln_buffer_destroy(&lines->workspace);
    drop_slices(&lines->strips);
    drop_slices(&lines->pieces);
    free(lines->strips.planned.data);
    free(lines->pieces.planned.data);
    *lines = (kn_lines){0};
}
