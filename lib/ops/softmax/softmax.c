/* Softmax and its gradient: their program, their launches, and the checks of their arguments. Whatever sets the order
 * of a row's sum is planned for the whole tensor, so that slicing changes no bit. */
#include "ops/common/iterator.h"
#include "ops/common/kernels.h"
#include "ops/common/partition.h"
#include "ops/common/tensor.h"
#include "ops/softmax/check.h"

#include "softmax/layout.h"

#include <kiln/softmax.h>

#include <math.h>

#define FORWARD "softmax"
#define GRADIENT "softmax gradient"

extern const kiln_source kn_softmax_cpu;
extern const kiln_source kn_softmax_gpu;
static const kn_specialization specializations[] = {{"-DTYPE_F16 -DGRADIENT=0", false, KN_TYPE_BIT(KILN_F16)},
                                                    {"-DTYPE_F16 -DGRADIENT=1", false, KN_TYPE_BIT(KILN_F16)},
                                                    {"-DTYPE_F32 -DGRADIENT=0", false, KN_TYPE_BIT(KILN_F32)},
                                                    {"-DTYPE_F32 -DGRADIENT=1", false, KN_TYPE_BIT(KILN_F32)},
                                                    {"-DTYPE_F64 -DGRADIENT=0", true, KN_TYPE_BIT(KILN_F64)},
                                                    {"-DTYPE_F64 -DGRADIENT=1", true, KN_TYPE_BIT(KILN_F64)}};
const kn_builtin kn_softmax_program = {
    &kn_softmax_cpu, &kn_softmax_gpu, specializations, KN_COUNT_OF(specializations), true, KILN_SUB_GROUPS_KHR_SHUFFLE};

enum {
    MOST_SEGMENTS = 1024,
    LEAST_SEGMENT = 256, /* This keeps the partial results far below a tenth of the input. */

    BLOCK_ELEMENTS = 1024,  /* A block's stages and the next block fit the first-level cache. */
    LEAST_HELD_WIDTH = 256, /* A panel is narrowed to be held, but only this far, as short runs are slow. */
    LINE_ELEMENTS = 32,     /* This many elements of any type are whole cache lines. */
    NARROW_DEPTH = 64,      /* A step costs an exponential, so it should take many lines. */
    WIDE_DEPTH = 16,        /* Each distant line is a stream for the prefetcher, so wide panels take fewer. */
    GRADIENT_DEPTH = 4,     /* A gradient has two streams for each line, and no exponential to pay for. */
    TASKS_PER_CORE = 8,

    TRANSACTION_BYTES = 128,
    SECTOR_BYTES = 32,
    SEGMENT_SETS = 2, /* Segments fill the device this many times, so that the last few groups waste little of it. */
    MOST_CACHED_TILES = 32 /* A work-group that has read no more tiles may still find them in the cache. */
};

typedef struct plan {
    kn_kernels kernels;
    kiln_tensor tensors[ITERATOR_OPERANDS]; /* With no dy, the input stands in for it. */
    int axis;
    bool gradient;
    uint64_t element_bytes;
    kn_coalesced rows;
    uint64_t row_count;
    softmax_job job;
    bool is_short;
    uint32_t rows_together; /* A slice has room for at least this many rows. */
    softmax_cpu_shape cpu;
    softmax_gpu_shape gpu;
} plan;

static uint32_t number_bytes(const plan *work)
{
    return (uint32_t)KN_MAX(work->element_bytes, sizeof(float));
}

static void find_rows(plan *work)
{
    kiln_tensor starts[ITERATOR_OPERANDS];
    work->job.length = KN_MAX(work->tensors[SOFTMAX_OUT].shape[work->axis], 1);
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        work->job.stride[i] = work->job.length > 1 ? work->tensors[i].strides[work->axis] : 1;
        starts[i] = work->tensors[i];
        starts[i].shape[work->axis] = 1;
    }
    work->rows = kn_coalesce((const kiln_tensor *[]){&starts[0], &starts[1], &starts[2]}, ITERATOR_OPERANDS);
    work->row_count = kn_element_count(&starts[0]);
    work->job.segment_length = work->job.length;
    work->job.segments = 1;
}

/* Gives how many rows lie side by side in the output, closer to each other than a row's own elements are. */
static uint64_t adjacent_rows(const plan *work)
{
    bool closer = kn_magnitude(work->rows.stride[0][SOFTMAX_OUT]) < kn_magnitude(work->job.stride[SOFTMAX_OUT]);
    return closer ? (uint64_t)work->rows.size[0] : 1;
}

/* Each segment merges the partial results of all, so their number must stay well below a segment's length. */
static void cut_into_segments(plan *work, uint64_t wanted, uint64_t multiple)
{
    uint64_t length = (uint64_t)work->job.length;
    uint64_t least = KN_MAX(8 * (uint64_t)sqrt((double)length), LEAST_SEGMENT);
    uint64_t each = kn_round_up(KN_MAX(kn_divide_up(length, KN_MIN(wanted, MOST_SEGMENTS)), least), multiple);
    work->job.segment_length = (int64_t)each;
    work->job.segments = (uint32_t)kn_divide_up(length, each);
}

/* Tells whether the adjacent rows make one run of memory in every operand. */
static bool rows_interleave(const plan *work)
{
    bool dense = true;
    for (int i = 0; i < ITERATOR_OPERANDS; i++)
        dense = dense && work->rows.stride[0][i] == 1 && work->job.stride[i] == work->rows.size[0];
    return dense;
}

static uint64_t count_panels(const plan *work, uint64_t rows, uint64_t run)
{
    return rows / run * kn_divide_up(run, KN_MAX(work->cpu.rows, 1));
}

static void plan_blocks(plan *work, uint64_t interleaved)
{
    if (interleaved > 1) {
        work->job.length *= (int64_t)interleaved;
        for (int i = 0; i < ITERATOR_OPERANDS; i++)
            work->job.stride[i] = 1;
        work->rows.size[0] = 1;
        for (int axis = 1; axis < work->rows.rank; axis++)
            kn_coalesced_swap_axes(&work->rows, axis - 1, axis);
    }
    uint64_t length = (uint64_t)work->job.length;
    work->cpu.interleaved = (uint32_t)interleaved;
    work->cpu.rows = (uint32_t)kn_round_up(kn_divide_up(BLOCK_ELEMENTS, length), SOFTMAX_BLOCK);
    work->cpu.per_item = (uint32_t)kn_divide_up(KN_CPU_CHUNK, work->cpu.rows * length);
}

/* A line fills one vector if the rows divide it, and otherwise most of two. */
static uint32_t repeats_to_fill(uint32_t vector, uint32_t rows)
{
    return rows < 2 ? vector : (vector % rows ? 2 * vector : vector) / rows;
}

static void plan_panels(plan *work, uint64_t adjacent, uint32_t vector)
{
    softmax_cpu_shape *shape = &work->cpu;
    uint64_t length = (uint64_t)work->job.length;
    shape->rows = (uint32_t)KN_MIN(adjacent, SOFTMAX_PANEL);
    if (length <= SOFTMAX_HELD / LEAST_HELD_WIDTH)
        shape->rows = (uint32_t)KN_MIN(shape->rows, SOFTMAX_HELD / length / LINE_ELEMENTS * LINE_ELEMENTS);
    shape->repeats = adjacent >= vector ? 1 : repeats_to_fill(vector, (uint32_t)adjacent);
    work->rows_together = shape->repeats > 1 ? shape->rows : 1;
    if (kn_round_up(length, shape->repeats) * shape->rows > SOFTMAX_HELD) {
        shape->depth = shape->rows <= 2 * vector ? NARROW_DEPTH : work->gradient ? GRADIENT_DEPTH : WIDE_DEPTH;
        uint64_t panels = count_panels(work, work->row_count, (uint64_t)work->rows.size[0]);
        uint64_t for_cores = kn_divide_up((uint64_t)TASKS_PER_CORE * KN_MAX(work->kernels.compute_units, 1), panels);
        cut_into_segments(work, KN_MIN(for_cores, kn_divide_up(length * shape->rows, KN_CPU_CHUNK)), NARROW_DEPTH);
    }
    shape->per_item = (uint32_t)kn_divide_up(KN_CPU_CHUNK, shape->rows * (uint64_t)work->job.segment_length);
}

static void plan_cpu(plan *work)
{
    uint64_t length = (uint64_t)work->job.length;
    uint32_t vector = SOFTMAX_VECTOR_BYTES / number_bytes(work);
    uint64_t adjacent = adjacent_rows(work);
    bool interleave = rows_interleave(work);
    if (adjacent < vector && !interleave)
        adjacent = 1;
    work->cpu.streaming = kn_should_stream(work->row_count * length * work->element_bytes / sizeof(float));
    /* A gradient stages twice as much, and has no exponential to save. */
    work->is_short = (adjacent == 1 || interleave) && adjacent * length <= SOFTMAX_SHORT / (work->gradient ? 2 : 1);
    if (work->is_short)
        plan_blocks(work, adjacent);
    else
        plan_panels(work, adjacent, vector);
}

static bool rows_are_quads(const plan *work)
{
    bool quads = work->job.length % 4 == 0;
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        quads = quads && work->job.stride[i] == 1 && work->rows.offset[i] % 4 == 0;
        for (int axis = 0; axis < work->rows.rank; axis++)
            quads = quads && work->rows.stride[axis][i] % 4 == 0;
    }
    return quads;
}

/* Gives the fewest work-items that share a row which lies along memory. With quads they need fill only a sector, which
 * leaves each item of a short row more loads in flight, and fewer barriers for each byte. */
static uint64_t least_cluster(const plan *work, bool quads)
{
    uint64_t items = (quads ? SECTOR_BYTES : TRANSACTION_BYTES) / (4 * work->element_bytes);
    return KN_MIN(kn_divide_up((uint64_t)work->job.length, 4), KN_MIN(items, work->kernels.group));
}

/* A row that one group can sum and still find in the cache is left whole, if there are enough such groups. */
static uint64_t segments_wanted(const plan *work, uint64_t tile)
{
    uint64_t bands = kn_divide_up(work->row_count, work->rows_together);
    uint64_t planned = kn_planned_groups(&work->kernels);
    uint64_t for_cache = kn_divide_up((uint64_t)work->job.length, MOST_CACHED_TILES * tile);
    bool busy = bands >= KN_MAX(planned / 2, (uint64_t)KN_LEAST_GROUPS_PER_UNIT * work->kernels.compute_units);
    return busy && for_cache == 1 ? 1 : KN_MAX(for_cache, kn_divide_up(SEGMENT_SETS * planned, bands));
}

static kiln_status plan_gpu(plan *work)
{
    uint64_t length = (uint64_t)work->job.length;
    uint64_t transaction = TRANSACTION_BYTES / work->element_bytes;
    unsigned group_log2 = kn_log2_up(work->kernels.group);
    uint64_t adjacent = adjacent_rows(work);
    bool quads = rows_are_quads(work);
    uint64_t cluster = kn_divide_up(length, SOFTMAX_PER_ITEM);
    if (work->job.stride[SOFTMAX_IN] == 1 && adjacent == 1)
        cluster = KN_MAX(cluster, least_cluster(work, quads));
    /* Reading a row once is worth transactions of half the width. */
    work->is_short =
        kn_log2_up(cluster) + KN_MIN(kn_log2_up(KN_MIN(adjacent, transaction / 2)), group_log2) <= group_log2;
    unsigned rows_log2 = work->is_short ? group_log2 - kn_log2_up(cluster)
                                        : KN_MIN(kn_log2_up(KN_MIN(adjacent, transaction)), group_log2);
    work->gpu = (softmax_gpu_shape){group_log2 - rows_log2, adjacent > 1 ? rows_log2 : 0, quads};
    work->rows_together = 1u << rows_log2;
    if (work->is_short)
        return KILN_OK;

    uint64_t tile = (uint64_t)SOFTMAX_PER_ITEM_LONG << work->gpu.cluster_log2;
    cut_into_segments(work, segments_wanted(work, tile), tile);
    /* A work-item passes twice over the tiles, and then over the partial results, in loops that may stay rolled. */
    return kn_check_iterations(&work->kernels, "softmax",
                               64 * ((uint64_t)work->job.segment_length / tile) + 3 * (uint64_t)MOST_SEGMENTS);
}

static uint64_t count_groups(const plan *work, const kn_iterator *rows, uint32_t segments)
{
    if (work->kernels.gpu)
        return kn_divide_up(rows->count, work->rows_together) * segments;
    uint64_t tasks = work->is_short ? kn_divide_up(rows->count, work->cpu.rows)
                                    : count_panels(work, rows->count, rows->size[0]) * segments;
    return kn_divide_up(tasks, work->cpu.per_item);
}

/* In the gpu family, rows that are longer than a slice take several launches for each phase. */
static uint32_t segments_in_launch(const plan *work, const kn_iterator *rows)
{
    if (!work->kernels.gpu)
        return work->job.segments;
    uint64_t elements = (uint64_t)work->job.segment_length * KN_MIN(work->rows_together, rows->count);
    uint64_t segments = kn_groups_in_launch(&work->kernels, elements) / count_groups(work, rows, 1);
    /* Rounding makes the segments a little longer than the rows. */
    bool fit = rows->count * (uint64_t)work->job.length <= work->kernels.slice_elements;
    return fit ? work->job.segments : (uint32_t)KN_MIN(KN_MAX(segments, 1), work->job.segments);
}

static kiln_status launch_phases(const plan *work, const kn_iterator *rows, uint32_t phases, kiln_buffer *partials)
{
    softmax_job job = work->job;
    job.phases = phases;
    /* Only softmax_long takes the partial results, and only in the gpu family the first segment. */
    size_t unused = work->is_short ? 2 : work->kernels.gpu ? 0 : 1;
    for (uint32_t first = 0, step = segments_in_launch(work, rows); first < job.segments; first += step) {
        const kiln_arg args[] = {kiln_arg_buffer(work->tensors[SOFTMAX_OUT].buffer),
                                 kiln_arg_buffer(work->tensors[SOFTMAX_IN].buffer),
                                 kiln_arg_buffer(work->tensors[SOFTMAX_DY].buffer),
                                 KN_ARG_STRUCT(*rows),
                                 KN_ARG_STRUCT(job),
                                 work->kernels.gpu ? KN_ARG_STRUCT(work->gpu) : KN_ARG_STRUCT(work->cpu),
                                 kiln_arg_buffer(partials),
                                 kiln_arg_u32(first)};
        uint32_t segments = KN_MIN(step, job.segments - first);
        const kn_slice slice = {.elements = rows->count * (uint64_t)job.length / job.segments * segments};
        KILN_TRY(kn_kernels_launch_slice(&work->kernels, slice, work->is_short ? "softmax_short" : "softmax_long",
                                         count_groups(work, rows, segments), args, KN_COUNT_OF(args) - unused));
    }
    return KILN_OK;
}

static kiln_status launch_slice(void *user, const kn_iterator *rows)
{
    const plan *work = user;
    /* With one segment the kernel needs no partial results, and any buffer will do for them. */
    if (work->job.segments == 1)
        return launch_phases(work, rows, SOFTMAX_SUM | SOFTMAX_WRITE, work->tensors[SOFTMAX_OUT].buffer);
    uint64_t numbers = 2 * (uint64_t)rows->count * work->job.segments;
    kiln_buffer *partials = NULL;
    KILN_TRY(kiln_scratch_borrow(work->kernels.queue, &partials, numbers * number_bytes(work)));
    kiln_status status = launch_phases(work, rows, SOFTMAX_SUM, partials);
    if (status == KILN_OK)
        status = launch_phases(work, rows, SOFTMAX_WRITE, partials);
    kiln_scratch_return(work->kernels.queue, &partials);
    return status;
}

/* The tensors have passed their checks. `dy` is NULL for softmax itself. */
static kiln_status launch(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, const kiln_tensor *dy,
                          int axis, unsigned flags)
{
    if (kn_element_count(out) == 0)
        return KILN_OK;
    plan work = {.tensors = {[SOFTMAX_OUT] = *out, [SOFTMAX_IN] = *in, [SOFTMAX_DY] = dy ? *dy : *in},
                 .axis = axis < 0 ? axis + out->rank : axis,
                 .gradient = dy != NULL,
                 .element_bytes = kiln_type_size(out->type),
                 .job = {.logarithmic = (flags & KILN_SOFTMAX_LOG) != 0,
                         .masked_rows_zero = (flags & KILN_SOFTMAX_MASKED_ROWS_ZERO) != 0}};
    KILN_TRY(
        kn_kernels_get(&work.kernels, queue, &kn_softmax_program, 2 * (size_t)(out->type - KILN_F16) + work.gradient));
    find_rows(&work);
    if (work.kernels.gpu)
        KILN_TRY(plan_gpu(&work));
    else
        plan_cpu(&work);
    uint32_t rows_per_slice = (uint32_t)(work.kernels.slice_elements / work.job.length);
    kn_op_check check;
    kn_op_check_begin(&check, queue, dy ? GRADIENT : FORWARD, (const kiln_tensor *[]){in, dy}, 2);
    kiln_status status =
        kn_coalesced_slice(&work.rows, KN_MAX(rows_per_slice, work.rows_together), launch_slice, &work);
    if (kn_op_check_fetch(&check, status, dy ? "dx" : "out", out))
        kn_softmax_compare(&check, axis < 0 ? axis + out->rank : axis, flags);
    return kn_op_check_end(&check, status);
}

static kiln_status check_rows(const char *op, const char *role, const kiln_device_info *device, const kiln_tensor *in,
                              int axis, unsigned flags)
{
    KILN_TRY(kn_check_description(op, role, device, in));
    if (!kn_is_float(in->type))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %s is %s; it must be f16, f32 or f64", op, role,
                       kiln_type_name(in->type));
    if (flags & ~(unsigned)(KILN_SOFTMAX_MASKED_ROWS_ZERO | KILN_SOFTMAX_LOG))
        return KN_INVALID("%s: flags are 0x%x, which has unknown bits", op, flags);
    return kn_check_axis(op, &axis, in);
}

static kiln_status check_source(const char *op, const kiln_queue *queue, const char *out_role, const kiln_tensor *out,
                                const char *role, const kiln_tensor *in)
{
    KILN_TRY(kn_check_input(op, role, queue, in));
    return kn_same_view(out, in) ? KILN_OK : kn_check_apart(op, out_role, out, role, in);
}

kiln_status kiln_softmax_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in, int axis,
                               unsigned flags)
{
    KILN_TRY(check_rows(FORWARD, "in", device, in, axis, flags));
    return kn_describe_output(FORWARD, device, out, in->type, in->rank, in->shape);
}

kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis, unsigned flags)
{
    kiln_tensor expected;
    KILN_TRY(kiln_softmax_check(kn_device_of(queue), &expected, in, axis, flags));
    KILN_TRY(kn_check_output(FORWARD, "out", queue, out, &expected));
    KILN_TRY(check_source(FORWARD, queue, "out", out, "in", in));
    return launch(queue, out, in, NULL, axis, flags);
}

kiln_status kiln_softmax_gradient_check(const kiln_device_info *device, kiln_tensor *dx, const kiln_tensor *y,
                                        const kiln_tensor *dy, int axis, unsigned flags)
{
    KILN_TRY(check_rows(GRADIENT, "y", device, y, axis, flags));
    KILN_TRY(kn_check_description(GRADIENT, "dy", device, dy));
    if (dy->type != y->type || !kn_same_shape(dy, y))
        return KN_INVALID(GRADIENT ": y is %s %s and dy is %s %s; they must have one type and shape",
                          kiln_type_name(y->type), kn_shape_of(y).text, kiln_type_name(dy->type), kn_shape_of(dy).text);
    return kn_describe_output(GRADIENT, device, dx, y->type, y->rank, y->shape);
}

kiln_status kiln_softmax_gradient(kiln_queue *queue, const kiln_tensor *dx, const kiln_tensor *y, const kiln_tensor *dy,
                                  int axis, unsigned flags)
{
    kiln_tensor expected;
    KILN_TRY(kiln_softmax_gradient_check(kn_device_of(queue), &expected, y, dy, axis, flags));
    KILN_TRY(kn_check_output(GRADIENT, "dx", queue, dx, &expected));
    KILN_TRY(check_source(GRADIENT, queue, "dx", dx, "y", y));
    KILN_TRY(check_source(GRADIENT, queue, "dx", dx, "dy", dy));
    return launch(queue, dx, y, dy, axis, flags);
}
