/* The reductions: their program, and the checks of their arguments. */
#include "ops/reduce/check.h"
#include "ops/reduce/launch.h"

#include <kiln/reduce.h>

/* The programs for integers, and all those for extremes, serve every type of their size. */
enum {
    FIRST_EXTREME = 0,
    FIRST_INDEXED = 4,
    FIRST_INTEGER_SUM = 8,
    FIRST_FLOAT_SUM = 11 /* A float of one byte would have this index. */
};

static const kn_specialization specializations[] = {
    {"-DTYPE_I8", false, KN_INTEGERS_OF(8)},
    {"-DTYPE_I16", false, KN_INTEGERS_OF(16) | KN_TYPE_BIT(KILN_F16)},
    {"-DTYPE_I32", false, KN_INTEGERS_OF(32) | KN_TYPE_BIT(KILN_F32)},
    {"-DTYPE_I64", false, KN_INTEGERS_OF(64) | KN_TYPE_BIT(KILN_F64)},
    {"-DINDEXED -DTYPE_I8", false, KN_INTEGERS_OF(8)},
    {"-DINDEXED -DTYPE_I16", false, KN_INTEGERS_OF(16) | KN_TYPE_BIT(KILN_F16)},
    {"-DINDEXED -DTYPE_I32", false, KN_INTEGERS_OF(32) | KN_TYPE_BIT(KILN_F32)},
    {"-DINDEXED -DTYPE_I64", false, KN_INTEGERS_OF(64) | KN_TYPE_BIT(KILN_F64)},
    {"-DSUM -DTYPE_U8", false, KN_INTEGERS_OF(8)},
    {"-DSUM -DTYPE_U16", false, KN_INTEGERS_OF(16)},
    {"-DSUM -DTYPE_U32", false, KN_INTEGERS_OF(32)},
    {"-DSUM -DTYPE_U64", false, KN_INTEGERS_OF(64)},
    {"-DSUM -DTYPE_F16", false, KN_TYPE_BIT(KILN_F16)},
    {"-DSUM -DTYPE_F32", false, KN_TYPE_BIT(KILN_F32)},
    {"-DSUM -DTYPE_F64", true, KN_TYPE_BIT(KILN_F64)}};

extern const kiln_source kn_reduce_cl;
const kn_builtin kn_reduce_program = {
    &kn_reduce_cl, &kn_reduce_cl, specializations, KN_COUNT_OF(specializations), true, KILN_SUB_GROUPS_KHR_SHUFFLE};

typedef struct request {
    const char *name;
    kiln_reduction op;
    kiln_reduce_params params;
    bool is_reduced[KILN_MAX_RANK];
} request;

static bool gives_index(kiln_reduction op)
{
    return op == KILN_REDUCE_ARGMAX || op == KILN_REDUCE_ARGMIN;
}

static kiln_status take_axes(request *asked, const kiln_tensor *in)
{
    const kiln_reduce_params *params = &asked->params;
    if (!params->axes && params->axis_count > 0)
        return KN_INVALID("%s: axes is NULL, but axis_count is %zu", asked->name, params->axis_count);
    if (params->axes && params->axis_count != 1 && gives_index(asked->op))
        return KN_INVALID("%s: %zu axes were given; it takes one, or all", asked->name, params->axis_count);
    for (int axis = 0; axis < in->rank; axis++)
        asked->is_reduced[axis] = !params->axes;
    for (size_t i = 0; i < params->axis_count; i++) {
        int axis = params->axes[i];
        KILN_TRY(kn_check_axis(asked->name, &axis, in));
        if (asked->is_reduced[axis])
            return KN_INVALID("%s: axis %d of shape %s is named twice", asked->name, axis, kn_shape_of(in).text);
        asked->is_reduced[axis] = true;
    }
    return KILN_OK;
}

static kiln_type result_type(kiln_reduction op, kiln_type type)
{
    if (op == KILN_REDUCE_SUM && !kn_is_float(type))
        return kn_is_unsigned(type) ? KILN_U64 : KILN_I64;
    return gives_index(op) ? KILN_I64 : type;
}

static kiln_status describe(request *asked, const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                            kiln_reduction op, const kiln_reduce_params *params)
{
    static const char *const names[] = {[KILN_REDUCE_MAX] = "reduce max",
                                        [KILN_REDUCE_MIN] = "reduce min",
                                        [KILN_REDUCE_SUM] = "reduce sum",
                                        [KILN_REDUCE_ARGMAX] = "argmax",
                                        [KILN_REDUCE_ARGMIN] = "argmin"};
    if ((size_t)op >= KN_COUNT_OF(names) || !names[op])
        return KN_INVALID("reduce: op %d is not a kiln_reduction", (int)op);
    *asked = (request){.name = names[op], .op = op, .params = KILN_REDUCE_PARAMS_INIT};
    KILN_TRY(kn_take_params(asked->name, &asked->params, params));
    KILN_TRY(kn_check_description(asked->name, "in", device, in));
    KILN_TRY(take_axes(asked, in));
    if (asked->params.last_tie && !gives_index(op))
        return KN_INVALID("%s: last_tie is for argmax and argmin", asked->name);
    kiln_tensor result = {0};
    for (int axis = 0; axis < in->rank; axis++)
        if (!asked->is_reduced[axis] || asked->params.keep_axes)
            result.shape[result.rank++] = asked->is_reduced[axis] ? 1 : in->shape[axis];
    if (op != KILN_REDUCE_SUM && kn_element_count(in) == 0 && kn_element_count(&result) > 0)
        return KN_INVALID("%s: shape %s has no element along the axes to reduce", asked->name, kn_shape_of(in).text);
    return kn_describe_output(asked->name, device, out, result_type(op, in->type), result.rank, result.shape);
}

kiln_status kiln_reduce_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                              kiln_reduction op, const kiln_reduce_params *params)
{
    request asked;
    return describe(&asked, device, out, in, op, params);
}

static size_t specialization_for(kiln_reduction op, kiln_type type)
{
    size_t size_log2 = kn_log2_up(kiln_type_size(type));
    if (op == KILN_REDUCE_SUM)
        return (kn_is_float(type) ? FIRST_FLOAT_SUM : FIRST_INTEGER_SUM) + size_log2;
    return (gives_index(op) ? FIRST_INDEXED : FIRST_EXTREME) + size_log2;
}

static reduce_job job_for(const request *asked, kiln_type type)
{
    int64_t magnitude = INT64_MAX >> (64 - 8 * kiln_type_size(type));
    bool least = asked->op == KILN_REDUCE_MIN || asked->op == KILN_REDUCE_ARGMIN;
    reduce_job job = {.flip = (kn_is_unsigned(type) ? ~magnitude : 0) ^ (least ? -1 : 0),
                      .nan_key = magnitude,
                      .ties_win = asked->params.last_tie ? -1 : 0};
    if (kn_is_float(type)) {
        int fraction_bits = type == KILN_F16 ? 10 : type == KILN_F32 ? 23 : 52;
        int64_t infinity = magnitude >> fraction_bits << fraction_bits;
        /* These are the keys of the two infinities. For an index, the keys of negative numbers have moved by one. */
        int64_t worst = ~infinity + (gives_index(asked->op) && !least);
        int64_t best = infinity - (gives_index(asked->op) && least);
        job.magnitude = magnitude;
        job.shift = ~magnitude - worst;
        job.nan_key = best + job.shift + 1;
    } else if (!kn_is_unsigned(type) && type != KILN_I64) {
        job.sign = magnitude + 1;
    }
    return job;
}

/* The outputs are visited in the input's memory order. So are each output's elements, unless their index is wanted. */
static void split_axes(kn_reduction *reduction, const request *asked)
{
    kiln_tensor starts = *reduction->in;
    kiln_tensor steps = *reduction->in;
    kiln_tensor out = *reduction->in;
    steps.offset = 0;
    out.offset = reduction->out->offset;
    for (int axis = 0, out_axis = 0; axis < starts.rank; axis++) {
        (asked->is_reduced[axis] ? &starts : &steps)->shape[axis] = 1;
        if (!asked->is_reduced[axis] || asked->params.keep_axes)
            out.strides[axis] = reduction->out->strides[out_axis++];
    }
    reduction->outputs = kn_element_count(&starts);
    reduction->length = kn_element_count(&steps);
    /* The strides of an empty input have not been checked. */
    const kiln_tensor firsts =
        reduction->length ? starts : kiln_tensor_dense(NULL, starts.type, starts.rank, starts.shape);
    reduction->kept = kn_coalesce((const kiln_tensor *[]){&firsts, &firsts, &out}, 3);
    const kiln_tensor order =
        gives_index(asked->op) ? kiln_tensor_dense(NULL, steps.type, steps.rank, steps.shape) : steps;
    if (reduction->length > 0)
        reduction->folded = kn_coalesce((const kiln_tensor *[]){&order, &steps}, 2);
}

kiln_status kiln_reduce(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, kiln_reduction op,
                        const kiln_reduce_params *params)
{
    request asked;
    kiln_tensor expected;
    KILN_TRY(describe(&asked, kn_device_of(queue), &expected, in, op, params));
    KILN_TRY(kn_check_input(asked.name, "in", queue, in));
    KILN_TRY(kn_check_output(asked.name, "out", queue, out, &expected));
    KILN_TRY(kn_check_apart(asked.name, "out", out, "in", in));
    if (kn_element_count(out) == 0)
        return KILN_OK;
    bool rounds = op == KILN_REDUCE_SUM && kn_is_float(in->type);
    bool has_pairs = gives_index(op) || (rounds && in->type == KILN_F64);
    kn_reduction reduction = {.op = asked.name,
                              .job = job_for(&asked, in->type),
                              .out = out,
                              .in = in,
                              .partial_bytes = has_pairs ? REDUCE_PARTIAL_BYTES : REDUCE_PARTIAL_BYTES / 2,
                              .rounds = rounds};
    KILN_TRY(kn_kernels_get(&reduction.kernels, queue, &kn_reduce_program, specialization_for(op, in->type)));
    split_axes(&reduction, &asked);
    kn_op_check check;
    kn_op_check_begin(&check, queue, asked.name, &in, 1);
    kiln_status status = kn_reduce_launch(&reduction);
    if (kn_op_check_fetch(&check, status, "out", out))
        kn_reduce_compare(&check, asked.is_reduced, op, asked.params.last_tie);
    return kn_op_check_end(&check, status);
}
