/* Softmax along one axis. */
#include "ops/family.h"
#include "ops/tensor.h"
#include "ops/walk.h"

#include <kiln/ops.h>

#include "softmax/layout.h"

extern const kiln_source kn_softmax_cpu;
extern const kiln_source kn_softmax_gpu;
const kn_builtin kn_softmax_program = {&kn_softmax_cpu, &kn_softmax_gpu, &kn_plain_flavor, 1};

enum {
    COALESCED_LANES = 8, /* this many quads are one 128-byte transaction */
    MAX_SEGMENTS = 1024  /* every group of a row reads the partial results of all the others */
};

typedef struct job {
    kn_kernels kernels;
    kiln_buffer *out;
    kiln_buffer *in;
    softmax_axis axis;
} job;

static kiln_status check_softmax(const kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis,
                                 unsigned flags)
{
    KN_TRY(kn_check_input("softmax", "in", queue, in));
    if (in->type != KILN_F32)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "softmax: in is %s; it must be f32", kiln_type_name(in->type));
    KN_TRY(kn_check_output("softmax", "out", queue, out, in));
    KN_TRY(kn_check_axis("softmax", &axis, in));
    if (flags & ~(unsigned)KILN_SOFTMAX_MASKED_ROWS_ZERO)
        return KN_INVALID("softmax: flags are 0x%x, which has unknown bits", flags);
    return kn_same_view(out, in) ? KILN_OK : kn_check_apart("softmax", "out", out, "in", in);
}

static kiln_status launch_cpu(void *user, const kn_walk *rows)
{
    const job *work = user;
    softmax_axis axis = work->axis;
    axis.wide_access = kn_should_stream(rows->count * (uint64_t)axis.length);
    uint32_t chunk = (uint32_t)kn_divide_up(KN_CPU_CHUNK, (uint64_t)axis.length);
    return KN_LAUNCH(&work->kernels, "softmax_rows", kn_divide_up(rows->count, chunk), kiln_arg_buffer(work->out),
                     kiln_arg_buffer(work->in), KN_ARG_STRUCT(*rows), KN_ARG_STRUCT(axis), kiln_arg_u32(chunk));
}

static kiln_status launch_short_rows(const job *work, const kn_walk *rows, softmax_axis axis)
{
    uint64_t length = (uint64_t)axis.length;
    uint64_t lanes = kn_divide_up(length, SOFTMAX_PER_ITEM);
    if (axis.in_stride == 1 && work->kernels.group >= COALESCED_LANES)
        lanes = KN_MAX(lanes, KN_MIN(kn_divide_up(length, 4), COALESCED_LANES));
    unsigned lanes_log2 = kn_log2_up(lanes);
    uint64_t groups = kn_divide_up((uint64_t)rows->count << lanes_log2, work->kernels.group);
    return KN_LAUNCH(&work->kernels, "softmax_short", groups, kiln_arg_buffer(work->out), kiln_arg_buffer(work->in),
                     KN_ARG_STRUCT(*rows), KN_ARG_STRUCT(axis), kiln_arg_u32(lanes_log2));
}

static kiln_status launch_long_rows(const job *work, const kn_walk *rows, softmax_axis axis)
{
    const kn_kernels *kernels = &work->kernels;
    uint64_t tile = (uint64_t)kernels->group * SOFTMAX_PER_ITEM;
    uint64_t segment_length = kn_round_up(kn_divide_up((uint64_t)axis.length, MAX_SEGMENTS), tile);
    uint32_t segments = (uint32_t)kn_divide_up((uint64_t)axis.length, segment_length);
    uint64_t groups = (uint64_t)rows->count * segments;
    kiln_buffer *partials = NULL;
    KN_TRY(kiln_scratch_borrow(kernels->queue, &partials, groups * 2 * sizeof(float)));
    kiln_status status =
        KN_LAUNCH(kernels, "softmax_long_sums", groups, kiln_arg_buffer(partials), kiln_arg_buffer(work->in),
                  KN_ARG_STRUCT(*rows), KN_ARG_STRUCT(axis), kiln_arg_u32(segments), kiln_arg_u64(segment_length));
    if (status == KILN_OK)
        status = KN_LAUNCH(kernels, "softmax_long_write", groups, kiln_arg_buffer(work->out), kiln_arg_buffer(work->in),
                           kiln_arg_buffer(partials), KN_ARG_STRUCT(*rows), KN_ARG_STRUCT(axis), kiln_arg_u32(segments),
                           kiln_arg_u64(segment_length));
    kiln_scratch_return(kernels->queue, &partials);
    return status;
}

static kiln_status launch_gpu(void *user, const kn_walk *rows)
{
    const job *work = user;
    if (work->axis.length <= (int64_t)work->kernels.group * SOFTMAX_PER_ITEM)
        return launch_short_rows(work, rows, work->axis);
    return launch_long_rows(work, rows, work->axis);
}

/* Decided for the whole tensor, since it sets the order of each row's sum. */
static bool rows_are_quads(const kiln_tensor *tensor, int axis)
{
    bool quads = tensor->strides[axis] == 1 && tensor->shape[axis] % 4 == 0 && tensor->offset % 4 == 0;
    for (int other = 0; other < tensor->rank; other++)
        quads = quads && (other == axis || tensor->shape[other] == 1 || tensor->strides[other] % 4 == 0);
    return quads;
}

static kn_space row_starts(const kiln_tensor *out, const kiln_tensor *in, int axis)
{
    kiln_tensor starts[] = {[SOFTMAX_OUT] = *out, [SOFTMAX_IN] = *in};
    starts[SOFTMAX_OUT].shape[axis] = 1;
    starts[SOFTMAX_IN].shape[axis] = 1;
    return kn_space_of((const kiln_tensor *[]){&starts[0], &starts[1]}, 2);
}

kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis, unsigned flags)
{
    KN_TRY(check_softmax(queue, out, in, axis, flags));
    if (kn_element_count(in) == 0)
        return KILN_OK;
    axis += axis < 0 ? in->rank : 0;
    job work = {.out = out->buffer,
                .in = in->buffer,
                .axis = {.length = in->shape[axis],
                         .in_stride = in->strides[axis],
                         .out_stride = out->strides[axis],
                         .masked_rows_zero = flags & KILN_SOFTMAX_MASKED_ROWS_ZERO,
                         .wide_access = rows_are_quads(in, axis) && rows_are_quads(out, axis)}};
    KN_TRY(kn_kernels_get(&work.kernels, queue, &kn_softmax_program, 0));
    /* A segment's tiles and the row's partial results, each with loops that a compiler may leave rolled. */
    uint64_t tiles =
        kn_divide_up((uint64_t)work.axis.length, (uint64_t)work.kernels.group * SOFTMAX_PER_ITEM * MAX_SEGMENTS);
    KN_TRY(kn_check_turns(&work.kernels, "softmax", 32 * tiles + 3 * (uint64_t)MAX_SEGMENTS));
    kn_space rows = row_starts(out, in, axis);
    uint32_t rows_per_slice = (uint32_t)(work.kernels.slice_elements / work.axis.length);
    return kn_space_slice(&rows, rows_per_slice, work.kernels.gpu ? launch_gpu : launch_cpu, &work);
}
