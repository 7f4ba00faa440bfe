#include "ops/elementwise/pointwise.h"

#include "ops/common/iterator.h"
#include "ops/common/tensor.h"

enum {
    SHORT_ROW = 32,     /* gathering these costs less than starting a line for each */
    PERIODIC_ROW = 128, /* and so does one line for these, if nothing is gathered more than once */
    STREAMED_LINE = 64, /* shorter lines would mostly stream parts of cache lines */
    TRANSPOSED_COLUMNS = 64,
    STRIP_BYTES = 64 /* of each row of the output: a cache line */
};

typedef struct launch {
    kn_kernels kernels;
    elementwise_job job;
    const kiln_tensor *operands[ITERATOR_OPERANDS];
    int operand_count;
} launch;

/* Shapes line up at their ends. */
static int64_t extent_from_end(const kiln_tensor *tensor, int distance)
{
    return distance <= tensor->rank ? tensor->shape[tensor->rank - distance] : 1;
}

kiln_status kn_broadcast(const char *op, kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b)
{
    kiln_tensor both = {.rank = KN_MAX(a->rank, b->rank)};
    for (int distance = 1; distance <= both.rank; distance++) {
        int64_t left = extent_from_end(a, distance);
        int64_t right = extent_from_end(b, distance);
        if (left != right && left != 1 && right != 1)
            return KN_INVALID("%s: shapes %s and %s do not broadcast", op, kn_shape_of(a).text, kn_shape_of(b).text);
        both.shape[both.rank - distance] = left == 1 ? right : left;
    }
    result->rank = both.rank;
    memcpy(result->shape, both.shape, sizeof both.shape);
    return KILN_OK;
}

static kiln_tensor stretched_to(const kiln_tensor *out, const kiln_tensor *in)
{
    kiln_tensor view = *in;
    view.rank = out->rank;
    for (int distance = 1; distance <= out->rank; distance++) {
        view.shape[out->rank - distance] = out->shape[out->rank - distance];
        view.strides[out->rank - distance] = extent_from_end(in, distance) == 1 ? 0 : in->strides[in->rank - distance];
    }
    return view;
}

static bool fits_quads(const kn_iterator *walk)
{
    bool fits = walk->stride[0].of[0] == 1 && (walk->rank == 1 || walk->size[0] % 4 == 0);
    for (int i = 0; i < ITERATOR_OPERANDS; i++)
        fits = fits &&
               (walk->stride[0].of[i] == 0 || (walk->stride[0].of[i] == 1 && kn_iterator_is_quad_aligned(walk, i, 1)));
    return fits;
}

static uint32_t access_for(const kn_iterator *walk, int operand, bool one_line)
{
    int64_t along = walk->stride[0].of[operand];
    bool rows_continue = !one_line || walk->stride[1].of[operand] == along * walk->size[0];
    if (along == 1 && rows_continue)
        return ELEMENTWISE_DIRECT;
    return along == 0 && rows_continue && operand != ELEMENTWISE_OUT ? ELEMENTWISE_SPLAT : ELEMENTWISE_STAGED;
}

static bool suits_one_line(const kn_iterator *walk)
{
    bool gathers_once = walk->size[0] <= PERIODIC_ROW;
    for (int i = 0; i < ITERATOR_OPERANDS; i++)
        gathers_once = gathers_once && (access_for(walk, i, true) != ELEMENTWISE_STAGED || walk->stride[1].of[i] == 0);
    return walk->rank > 1 && (walk->size[0] < SHORT_ROW || gathers_once);
}

static elementwise_tiling tiling_for(const kn_iterator *walk, size_t out_size)
{
    elementwise_tiling tiling = {.one_line = suits_one_line(walk)};
    uint32_t height = walk->rank > 1 ? walk->size[1] : 1;
    uint32_t room = KN_CPU_CHUNK;
    uint32_t widest = KN_CPU_CHUNK;
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        tiling.access[i] = access_for(walk, i, tiling.one_line);
        if (tiling.access[i] != ELEMENTWISE_STAGED)
            continue;
        room = ELEMENTWISE_STAGE;
        bool transposed =
            walk->stride[1].of[i] != 0 && kn_magnitude(walk->stride[1].of[i]) < kn_magnitude(walk->stride[0].of[i]);
        widest =
            KN_MIN(widest, transposed && !tiling.one_line
                               ? KN_MAX(TRANSPOSED_COLUMNS, room / height / TRANSPOSED_COLUMNS * TRANSPOSED_COLUMNS)
                               : room);
    }
    tiling.columns = KN_MIN(walk->size[0], widest);
    tiling.rows = room / tiling.columns;
    /* Then each line starts as the first does, relative to a vector. */
    if (tiling.rows > ELEMENTWISE_CPU_WIDTH)
        tiling.rows -= tiling.rows % ELEMENTWISE_CPU_WIDTH;
    tiling.rows = KN_MIN(tiling.rows, height);
    tiling.across = (uint32_t)kn_divide_up(walk->size[0], tiling.columns);
    tiling.down = (uint32_t)kn_divide_up(height, tiling.rows);
    tiling.count = walk->count / walk->size[0] / height * tiling.across * tiling.down;
    tiling.per_item =
        (uint32_t)KN_MAX(KN_CPU_CHUNK / (tiling.columns * tiling.rows), kn_divide_up(tiling.count, KN_FEW_ITEMS));
    tiling.streaming = tiling.access[ELEMENTWISE_OUT] == ELEMENTWISE_DIRECT &&
                       kn_should_stream(walk->count * (uint64_t)out_size / sizeof(float)) &&
                       tiling.columns * (tiling.one_line ? tiling.rows : 1) >= STREAMED_LINE;
    return tiling;
}

static kiln_status launch_slice(void *user, const kn_iterator *walk)
{
    const launch *work = user;
    const kn_kernels *kernels = &work->kernels;
    kiln_arg out = kiln_arg_buffer(work->operands[0]->buffer);
    kiln_arg a = kiln_arg_buffer(work->operands[1]->buffer);
    kiln_arg b = kiln_arg_buffer(work->operands[work->operand_count - 1]->buffer);
    if (!kernels->gpu) {
        elementwise_tiling tiling = tiling_for(walk, work->job.bytes[ELEMENTWISE_OUT]);
        return KN_LAUNCH(kernels, "elementwise_tiles", kn_divide_up(tiling.count, tiling.per_item), out, a, b,
                         KN_ARG_STRUCT(*walk), KN_ARG_STRUCT(work->job), KN_ARG_STRUCT(tiling));
    }
    bool quads = fits_quads(walk);
    uint64_t per_group = 4 * (uint64_t)kernels->group * (quads ? ELEMENTWISE_GPU_QUADS : 1);
    return KN_LAUNCH(kernels, quads ? "elementwise_quads" : "elementwise_strided", kn_divide_up(walk->count, per_group),
                     out, a, b, KN_ARG_STRUCT(*walk), KN_ARG_STRUCT(work->job));
}

/* A tile covers the two innermost axes, so the second should be the one along which a transposed input is consecutive.
 */
static void bring_in_transposed_axis(kn_coalesced *space)
{
    for (int operand = 1; operand < ITERATOR_OPERANDS; operand++)
        for (int axis = 2; axis < space->rank && kn_magnitude(space->stride[0][operand]) > 1; axis++)
            if (kn_magnitude(space->stride[axis][operand]) == 1)
                kn_coalesced_swap_axes(space, 1, axis);
}

static bool has_transposed_input(const kn_coalesced *space)
{
    bool found = false;
    for (int operand = 1; operand < ITERATOR_OPERANDS && space->rank > 1; operand++)
        found |= kn_magnitude(space->stride[0][operand]) > 1 && kn_magnitude(space->stride[1][operand]) == 1;
    return found;
}

/* Along a whole row, a group would use one element of each cache line that it reads of a transposed input. So it goes
 * down narrow strips, and uses whole lines of both tensors. The columns that are left over are one more strip. */
static kiln_status launch_in_strips(launch *work, kn_coalesced space)
{
    int64_t columns = STRIP_BYTES / work->job.bytes[ELEMENTWISE_OUT];
    if (space.size[0] >= 2 * columns && space.rank < ITERATOR_AXES) {
        kn_coalesced strips = space;
        int across = strips.rank++;
        strips.size[0] = columns;
        strips.size[across] = space.size[0] / columns;
        space.size[0] %= columns;
        for (int i = 0; i < ITERATOR_OPERANDS; i++) {
            strips.stride[across][i] = columns * space.stride[0][i];
            space.offset[i] += strips.size[across] * strips.stride[across][i];
        }
        kn_coalesced_swap_axes(&strips, 2, across);
        KILN_TRY(kn_coalesced_slice(&strips, work->kernels.slice_elements, launch_slice, work));
    }
    return space.size[0] ? kn_coalesced_slice(&space, work->kernels.slice_elements, launch_slice, work) : KILN_OK;
}

kiln_status kn_pointwise_run(kiln_queue *queue, const kn_pointwise *work)
{
    static const char *const roles[][2] = {{"in"}, {"a", "b"}};
    int inputs = work->in[1] ? 2 : 1;
    launch state = {.job = work->job, .operands = {work->out}, .operand_count = 1 + inputs};
    kiln_tensor stretched[2];
    for (int i = 0; i < inputs; i++) {
        KILN_TRY(kn_check_input(work->op, roles[inputs - 1][i], queue, work->in[i]));
        stretched[i] = stretched_to(work->out, work->in[i]);
        if (!kn_same_view(work->out, &stretched[i]))
            KILN_TRY(kn_check_apart(work->op, "out", work->out, roles[inputs - 1][i], work->in[i]));
        state.operands[1 + i] = &stretched[i];
    }
    for (int i = 0; i < state.operand_count; i++) {
        state.job.type[i] = state.operands[i]->type;
        state.job.bytes[i] = (uint32_t)kiln_type_size(state.operands[i]->type);
    }
    if (kn_element_count(work->out) == 0)
        return KILN_OK;
    KILN_TRY(kn_kernels_get(&state.kernels, queue, work->program, work->specialization));
    kn_coalesced space = kn_coalesce(state.operands, state.operand_count);
    bring_in_transposed_axis(&space);
    if (state.kernels.gpu && has_transposed_input(&space))
        return launch_in_strips(&state, space);
    return kn_coalesced_slice(&space, state.kernels.slice_elements, launch_slice, &state);
}
