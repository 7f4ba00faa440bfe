/* The elementwise ops and conversion: their programs, their one launcher, and the checks of their arguments. */
#include "base/number.h"
#include "ops/common/iterator.h"
#include "ops/common/kernels.h"
#include "ops/common/tensor.h"
#include "ops/elementwise/check.h"

#include "elementwise/layout.h"

#include <kiln/elementwise.h>

extern const kiln_source kn_arithmetic_cl;
extern const kiln_source kn_convert_cl;
extern const kiln_source kn_quantized_cl;
static const kn_specialization quantized_specialization = {"", false, KN_INTEGERS_OF(8) | KN_TYPE_BIT(KILN_I16)};
#define FOR_TYPE(type, defines, needs_double)                           \
    {                                                                   \
        "-DTYPE_" #type defines, needs_double, KN_TYPE_BIT(KILN_##type) \
    }
#define TYPES_BEFORE_F64(defines, needs_double)                                                                     \
    FOR_TYPE(U8, defines, needs_double), FOR_TYPE(I8, defines, needs_double), FOR_TYPE(U16, defines, needs_double), \
        FOR_TYPE(I16, defines, needs_double), FOR_TYPE(U32, defines, needs_double),                                 \
        FOR_TYPE(I32, defines, needs_double), FOR_TYPE(U64, defines, needs_double),                                 \
        FOR_TYPE(I64, defines, needs_double), FOR_TYPE(F16, defines, needs_double),                                 \
        FOR_TYPE(F32, defines, needs_double)
static const kn_specialization arithmetic_specializations[KN_TYPE_COUNT] = {
    TYPES_BEFORE_F64("", false), {"-DTYPE_F64", true, KN_TYPE_BIT(KILN_F64)}};
/* These go by the output's type, first for a device with double, and then for one without. */
static const kn_specialization convert_specializations[] = {TYPES_BEFORE_F64(" -DFROM_DOUBLE", true),
                                                            {"-DTYPE_F64 -DFROM_DOUBLE", true, KN_TYPE_BIT(KILN_F64)},
                                                            TYPES_BEFORE_F64("", false)};
const kn_builtin kn_arithmetic_program = {
    &kn_arithmetic_cl, &kn_arithmetic_cl, arithmetic_specializations, KN_TYPE_COUNT, true, KILN_SUB_GROUPS_NONE};
const kn_builtin kn_convert_program = {
    &kn_convert_cl, &kn_convert_cl,      convert_specializations, KN_COUNT_OF(convert_specializations),
    true,           KILN_SUB_GROUPS_NONE};
const kn_builtin kn_quantized_program = {&kn_quantized_cl,    &kn_quantized_cl, &quantized_specialization, 1, true,
                                         KILN_SUB_GROUPS_NONE};

/* Within these scales, no step of the computation overflows or is a denormal. */
#define LEAST_SCALE 1e-30f
#define MOST_SCALE 1e30f

enum {
    SHORT_ROW = 32,     /* Gathering rows this short costs less than starting a line for each. */
    PERIODIC_ROW = 128, /* Rows this short also share one line, if nothing is gathered more than once. */
    STREAMED_LINE = 64, /* Shorter lines would mostly stream parts of cache lines. */
    TRANSPOSED_COLUMNS = 64,
    STRIP_BYTES = 64 /* A strip has one cache line of each row of the output. */
};

typedef struct request {
    const char *op;
    const kn_builtin *program;
    size_t specialization;
    elementwise_job job; /* The launcher fills in the job's types. */
    const kiln_tensor *out;
    const kiln_tensor *in[2]; /* The second input may be NULL. */
} request;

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

/* Sets the result's rank and shape to those that `a` and `b` broadcast to, by NumPy's rule. */
static kiln_status broadcast_shapes(const char *op, kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b)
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

static kiln_tensor broadcast_to(const kiln_tensor *out, const kiln_tensor *in)
{
    kiln_tensor view = *in;
    view.rank = out->rank;
    for (int distance = 1; distance <= out->rank; distance++) {
        view.shape[out->rank - distance] = out->shape[out->rank - distance];
        view.strides[out->rank - distance] = extent_from_end(in, distance) == 1 ? 0 : in->strides[in->rank - distance];
    }
    return view;
}

static bool fits_quads(const kn_iterator *iterator)
{
    bool fits = iterator->stride[0].of[0] == 1 && (iterator->rank == 1 || iterator->size[0] % 4 == 0);
    for (int i = 0; i < ITERATOR_OPERANDS; i++)
        fits = fits && (iterator->stride[0].of[i] == 0 ||
                        (iterator->stride[0].of[i] == 1 && kn_iterator_is_quad_aligned(iterator, i, 1)));
    return fits;
}

static uint32_t access_for(const kn_iterator *iterator, int operand, bool one_line)
{
    int64_t along = iterator->stride[0].of[operand];
    bool rows_continue = !one_line || iterator->stride[1].of[operand] == along * iterator->size[0];
    if (along == 1 && rows_continue)
        return ELEMENTWISE_DIRECT;
    return along == 0 && rows_continue && operand != ELEMENTWISE_OUT ? ELEMENTWISE_SPLAT : ELEMENTWISE_STAGED;
}

static bool suits_one_line(const kn_iterator *iterator)
{
    bool gathers_once = iterator->size[0] <= PERIODIC_ROW;
    for (int i = 0; i < ITERATOR_OPERANDS; i++)
        gathers_once =
            gathers_once && (access_for(iterator, i, true) != ELEMENTWISE_STAGED || iterator->stride[1].of[i] == 0);
    return iterator->rank > 1 && (iterator->size[0] < SHORT_ROW || gathers_once);
}

static elementwise_tiling tiling_for(const kn_iterator *iterator, size_t out_size)
{
    elementwise_tiling tiling = {.one_line = suits_one_line(iterator)};
    uint32_t height = iterator->rank > 1 ? iterator->size[1] : 1;
    uint32_t room = KN_CPU_CHUNK;
    uint32_t widest = KN_CPU_CHUNK;
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        tiling.access[i] = access_for(iterator, i, tiling.one_line);
        if (tiling.access[i] != ELEMENTWISE_STAGED)
            continue;
        room = ELEMENTWISE_STAGE;
        bool transposed = iterator->stride[1].of[i] != 0 &&
                          kn_magnitude(iterator->stride[1].of[i]) < kn_magnitude(iterator->stride[0].of[i]);
        widest =
            KN_MIN(widest, transposed && !tiling.one_line
                               ? KN_MAX(TRANSPOSED_COLUMNS, room / height / TRANSPOSED_COLUMNS * TRANSPOSED_COLUMNS)
                               : room);
    }
    tiling.columns = KN_MIN(iterator->size[0], widest);
    tiling.rows = room / tiling.columns;
    /* Each line then starts as the first does, relative to a vector. */
    if (tiling.rows > ELEMENTWISE_CPU_WIDTH)
        tiling.rows -= tiling.rows % ELEMENTWISE_CPU_WIDTH;
    tiling.rows = KN_MIN(tiling.rows, height);
    tiling.across = (uint32_t)kn_divide_up(iterator->size[0], tiling.columns);
    tiling.down = (uint32_t)kn_divide_up(height, tiling.rows);
    tiling.count = iterator->count / iterator->size[0] / height * tiling.across * tiling.down;
    tiling.per_item =
        (uint32_t)KN_MAX(KN_CPU_CHUNK / (tiling.columns * tiling.rows), kn_divide_up(tiling.count, KN_FEW_ITEMS));
    tiling.streaming = tiling.access[ELEMENTWISE_OUT] == ELEMENTWISE_DIRECT &&
                       kn_should_stream(iterator->count * (uint64_t)out_size / sizeof(float)) &&
                       tiling.columns * (tiling.one_line ? tiling.rows : 1) >= STREAMED_LINE;
    return tiling;
}

static kiln_status launch_slice(void *user, const kn_iterator *iterator)
{
    const launch *work = user;
    const kn_kernels *kernels = &work->kernels;
    kiln_arg out = kiln_arg_buffer(work->operands[0]->buffer);
    kiln_arg a = kiln_arg_buffer(work->operands[1]->buffer);
    kiln_arg b = kiln_arg_buffer(work->operands[work->operand_count - 1]->buffer);
    if (!kernels->gpu) {
        elementwise_tiling tiling = tiling_for(iterator, work->job.bytes[ELEMENTWISE_OUT]);
        return KN_LAUNCH(kernels, "elementwise_tiles", kn_divide_up(tiling.count, tiling.per_item), out, a, b,
                         KN_ARG_STRUCT(*iterator), KN_ARG_STRUCT(work->job), KN_ARG_STRUCT(tiling));
    }
    bool quads = fits_quads(iterator);
    uint64_t per_group = 4 * (uint64_t)kernels->group * (quads ? ELEMENTWISE_GPU_QUADS : 1);
    return KN_LAUNCH_SLICE(
        kernels, (kn_slice){.elements = iterator->count}, quads ? "elementwise_quads" : "elementwise_strided",
        kn_divide_up(iterator->count, per_group), out, a, b, KN_ARG_STRUCT(*iterator), KN_ARG_STRUCT(work->job));
}

/* A tile covers the two innermost axes, so the second should be the one along which a transposed input is dense. */
static void bring_in_transposed_axis(kn_coalesced *dims)
{
    for (int operand = 1; operand < ITERATOR_OPERANDS; operand++)
        for (int axis = 2; axis < dims->rank && kn_magnitude(dims->stride[0][operand]) > 1; axis++)
            if (kn_magnitude(dims->stride[axis][operand]) == 1)
                kn_coalesced_swap_axes(dims, 1, axis);
}

static bool has_transposed_input(const kn_coalesced *dims)
{
    bool found = false;
    for (int operand = 1; operand < ITERATOR_OPERANDS && dims->rank > 1; operand++)
        found |= kn_magnitude(dims->stride[0][operand]) > 1 && kn_magnitude(dims->stride[1][operand]) == 1;
    return found;
}

/* Along a whole row, a work-group would use one element of each cache line that it reads of a transposed input. So it
 * goes down narrow strips, and uses whole lines of both tensors. The leftover columns are one more strip. */
static kiln_status launch_in_strips(launch *work, kn_coalesced dims)
{
    int64_t columns = STRIP_BYTES / work->job.bytes[ELEMENTWISE_OUT];
    if (dims.size[0] >= 2 * columns && dims.rank < ITERATOR_AXES) {
        kn_coalesced strips = dims;
        int across = strips.rank++;
        strips.size[0] = columns;
        strips.size[across] = dims.size[0] / columns;
        dims.size[0] %= columns;
        for (int i = 0; i < ITERATOR_OPERANDS; i++) {
            strips.stride[across][i] = columns * dims.stride[0][i];
            dims.offset[i] += strips.size[across] * strips.stride[across][i];
        }
        kn_coalesced_swap_axes(&strips, 2, across);
        KILN_TRY(kn_coalesced_slice(&strips, work->kernels.slice_elements, launch_slice, work));
    }
    return dims.size[0] ? kn_coalesced_slice(&dims, work->kernels.slice_elements, launch_slice, work) : KILN_OK;
}

static kiln_status launch_all(launch *state)
{
    kn_coalesced dims = kn_coalesce(state->operands, state->operand_count);
    bring_in_transposed_axis(&dims);
    if (state->kernels.gpu && has_transposed_input(&dims))
        return launch_in_strips(state, dims);
    return kn_coalesced_slice(&dims, state->kernels.slice_elements, launch_slice, state);
}

static kiln_status launch_checked(launch *state, const request *work)
{
    kn_op_check check;
    kn_op_check_begin(&check, state->kernels.queue, work->op, work->in, sizeof work->in / sizeof(const kiln_tensor *));
    kiln_status status = launch_all(state);
    bool compares = kn_op_check_fetch(&check, status, "out", work->out);
    if (compares && work->program == &kn_quantized_program)
        kn_quantized_compare(&check, (kiln_elementwise_op)work->job.op, work->job.scale, work->job.zero_point);
    else if (compares)
        kn_elementwise_compare(&check, (kiln_elementwise_op)work->job.op);
    return kn_op_check_end(&check, status);
}

/* The output has passed its checks, and the inputs broadcast to it. This checks their buffers, and queues the work. */
static kiln_status run(kiln_queue *queue, const request *work)
{
    static const char *const roles[][2] = {{"in"}, {"a", "b"}};
    int inputs = work->in[1] ? 2 : 1;
    launch state = {.job = work->job, .operands = {work->out}, .operand_count = 1 + inputs};
    kiln_tensor broadcast[2];
    for (int i = 0; i < inputs; i++) {
        KILN_TRY(kn_check_input(work->op, roles[inputs - 1][i], queue, work->in[i]));
        broadcast[i] = broadcast_to(work->out, work->in[i]);
        if (!kn_same_view(work->out, &broadcast[i]))
            KILN_TRY(kn_check_apart(work->op, "out", work->out, roles[inputs - 1][i], work->in[i]));
        state.operands[1 + i] = &broadcast[i];
    }
    for (int i = 0; i < state.operand_count; i++) {
        state.job.type[i] = state.operands[i]->type;
        state.job.bytes[i] = (uint32_t)kiln_type_size(state.operands[i]->type);
    }
    if (kn_element_count(work->out) == 0)
        return KILN_OK;
    KILN_TRY(kn_kernels_get(&state.kernels, queue, work->program, work->specialization));
    return launch_checked(&state, work);
}

static const char *name_of(kiln_elementwise_op op)
{
    static const char *const names[] = {
        [KILN_OP_MAX] = "max", [KILN_OP_MIN] = "min", [KILN_OP_FMAX] = "fmax", [KILN_OP_FMIN] = "fmin",
        [KILN_OP_ADD] = "add", [KILN_OP_SUB] = "sub", [KILN_OP_MUL] = "mul",   [KILN_OP_DIV] = "div"};
    return (size_t)op < KN_COUNT_OF(names) ? names[op] : NULL;
}

static kiln_status describe_pair(const char *op, const kiln_device_info *device, kiln_tensor *both,
                                 const kiln_tensor *a, const kiln_tensor *b)
{
    KILN_TRY(kn_check_description(op, "a", device, a));
    KILN_TRY(kn_check_description(op, "b", device, b));
    return broadcast_shapes(op, both, a, b);
}

kiln_status kiln_elementwise_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *a,
                                   const kiln_tensor *b, kiln_elementwise_op op)
{
    const char *name = name_of(op);
    if (!name)
        return KN_INVALID("elementwise: op %d is not a kiln_elementwise_op", (int)op);
    kiln_tensor both;
    KILN_TRY(describe_pair(name, device, &both, a, b));
    if (a->type != b->type)
        return KN_INVALID("%s: a is %s and b is %s; they must have one type", name, kiln_type_name(a->type),
                          kiln_type_name(b->type));
    return kn_describe_output(name, device, out, a->type, both.rank, both.shape);
}

kiln_status kiln_elementwise(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                             kiln_elementwise_op op)
{
    kiln_tensor expected;
    KILN_TRY(kiln_elementwise_check(kn_device_of(queue), &expected, a, b, op));
    KILN_TRY(kn_check_output(name_of(op), "out", queue, out, &expected));
    return run(queue,
               &(request){name_of(op), &kn_arithmetic_program, (size_t)(out->type - KILN_U8), {.op = op}, out, {a, b}});
}

static kiln_status check_quantization(const char *op, const char *role, const kiln_quantized *of)
{
    if (!of)
        return KN_INVALID("%s: %s is NULL", op, role);
    kiln_type type = of->tensor.type;
    if (type != KILN_U8 && type != KILN_I8 && type != KILN_I16)
        return KN_INVALID("%s: %s is %s; it must be u8, i8 or i16", op, role, kiln_type_name(type));
    if (!(of->scale >= LEAST_SCALE && of->scale <= MOST_SCALE))
        return KN_INVALID("%s: %s has scale %s; it must be 1e-30 to 1e30", op, role, kn_number((double)of->scale).text);
    int least = type == KILN_I8 ? INT8_MIN : 0;
    int most = type == KILN_I16 ? 0 : least + UINT8_MAX;
    if (of->zero_point < least || of->zero_point > most)
        return KN_INVALID("%s: %s has zero point %d; for %s it must be %d to %d", op, role, (int)of->zero_point,
                          kiln_type_name(type), least, most);
    return KILN_OK;
}

static const char *quantized_name_of(kiln_elementwise_op op)
{
    return op == KILN_OP_MAX ? "quantized max" : "quantized min";
}

kiln_status kiln_elementwise_quantized_check(const kiln_device_info *device, kiln_quantized *out,
                                             const kiln_quantized *a, const kiln_quantized *b, kiln_elementwise_op op)
{
    if (op != KILN_OP_MAX && op != KILN_OP_MIN)
        return KN_FAIL(name_of(op) ? KILN_ERR_UNSUPPORTED : KILN_ERR_INVALID_ARGUMENT,
                       "quantized elementwise: op %d is not max or min", (int)op);
    const char *name = quantized_name_of(op);
    KILN_TRY(check_quantization(name, "out", out));
    KILN_TRY(check_quantization(name, "a", a));
    KILN_TRY(check_quantization(name, "b", b));
    kiln_tensor both;
    KILN_TRY(describe_pair(name, device, &both, &a->tensor, &b->tensor));
    return kn_describe_output(name, device, &out->tensor, out->tensor.type, both.rank, both.shape);
}

kiln_status kiln_elementwise_quantized(kiln_queue *queue, const kiln_quantized *out, const kiln_quantized *a,
                                       const kiln_quantized *b, kiln_elementwise_op op)
{
    const char *name = quantized_name_of(op);
    KN_REQUIRE(name, out);
    kiln_quantized expected = *out;
    KILN_TRY(kiln_elementwise_quantized_check(kn_device_of(queue), &expected, a, b, op));
    KILN_TRY(kn_check_output(name, "out", queue, &out->tensor, &expected.tensor));
    const elementwise_job job = {.op = op,
                                 .scale = {out->scale, a->scale, b->scale},
                                 .zero_point = {(float)out->zero_point, (float)a->zero_point, (float)b->zero_point}};
    return run(queue, &(request){name, &kn_quantized_program, 0, job, &out->tensor, {&a->tensor, &b->tensor}});
}

kiln_status kiln_convert_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in, kiln_type type)
{
    KILN_TRY(kn_check_description("convert", "in", device, in));
    return kn_describe_output("convert", device, out, type, in->rank, in->shape);
}

kiln_status kiln_convert(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in)
{
    KILN_TRY(kn_check_description("convert", "in", kn_device_of(queue), in));
    KILN_TRY(kn_check_output("convert", "out", queue, out, out));
    kiln_tensor both;
    KILN_TRY(broadcast_shapes("convert", &both, in, out));
    if (!kn_same_shape(&both, out))
        return KN_INVALID("convert: shape %s does not broadcast to %s", kn_shape_of(in).text, kn_shape_of(out).text);
    size_t specialization = (size_t)(out->type - KILN_U8) + (kn_device_of(queue)->has_double ? 0 : KN_TYPE_COUNT);
    return run(queue, &(request){"convert", &kn_convert_program, specialization, {0}, out, {in, NULL}});
}
