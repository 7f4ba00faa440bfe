/* The reductions: their program, their launches, and the checks of their arguments. An output's elements are cut into
 * parts that follow from the shapes and the device alone, so the size of a launch never changes the order of a sum. */
#include "ops/common/iterator.h"
#include "ops/common/kernels.h"
#include "ops/common/partition.h"
#include "ops/common/tensor.h"
#include "ops/reduce/check.h"

#include "reduce/layout.h"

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

enum {
    LONGEST_FOLDED_SLICE = 1 << 30,
    FEW_COLUMNS = 12,  /* Fewer columns would leave a vector across them mostly empty. */
    NARROW_ROWS = 256, /* Shorter rows of outputs are joined, if they follow each other in memory. */
    JOINED_COLUMNS = 1024,
    GATHERED_COLUMNS = 64,
    LEAST_PART_BYTES = 512, /* This keeps the partial results under a tenth of the input. */
    CPU_TASKS_PER_UNIT = 16,
    GPU_MOST_PER_ITEM = 4096,
    ITERATIONS_PER_ELEMENT = 12, /* This holds if each element is a run of its own, and no loop is unrolled. */
    PART_MULTIPLE = 64
};

/* A reduction whose tensors have passed their checks. */
typedef struct problem {
    const char *op;
    kn_kernels kernels;
    reduce_job job;
    const kiln_tensor *out;
    const kiln_tensor *in;
    kn_coalesced kept;   /* The axes that the output has. */
    kn_coalesced folded; /* The axes that are reduced. */
    uint64_t outputs;
    uint64_t length; /* Each output has this many elements. With 0, `folded` is not read. */
} problem;

typedef struct schedule schedule;

/* Handles one section of each output's elements, with the outputs as its kernel sees them. */
typedef kiln_status (*section_fn)(schedule *work, const kn_iterator *kept, const kn_iterator *folded);

struct schedule {
    const problem *reduction;
    reduce_plan plan;
    bool across;           /* A vector holds several outputs, and not several elements of one. */
    uint32_t rows_to_join; /* This is 1 if no rows are joined. */
    const kn_iterator *kept;
    kiln_buffer *partials;
    section_fn run;
};

/* The result is a multiple of the vector width, so that the joined rows are whole vectors. */
static uint32_t rows_to_join(const problem *reduction)
{
    const kn_coalesced *kept = &reduction->kept;
    const kn_coalesced *folded = &reduction->folded;
    int64_t columns = kept->size[0];
    if (kept->rank > 1 || folded->rank != 1 || columns == 1 || columns >= NARROW_ROWS ||
        kept->stride[0][REDUCE_IN] != 1 || folded->stride[0][REDUCE_IN] != columns)
        return 1;
    uint32_t rows = (uint32_t)KN_MAX(JOINED_COLUMNS / columns / REDUCE_CPU_WIDTH, 1) * REDUCE_CPU_WIDTH;
    return reduction->length >= (uint64_t)rows * 2 * LEAST_PART_BYTES ? rows : 1;
}

static bool goes_across(const problem *reduction)
{
    const kn_coalesced *kept = &reduction->kept;
    const kn_coalesced *folded = &reduction->folded;
    uint64_t spacing = kn_magnitude(kept->stride[0][REDUCE_IN]);
    /* A GPU's work-items share short runs without waste, and load them in order. */
    int64_t short_run = reduction->kernels.gpu ? 2 * REDUCE_GPU_WIDTH : REDUCE_CPU_WIDTH;
    return kept->size[0] >= FEW_COLUMNS &&
           (folded->size[0] < short_run || (spacing > 0 && spacing < kn_magnitude(folded->stride[0][REDUCE_IN])));
}

/* A cluster is the work-items that share a task. Each takes eight quads of a run if it can, but at least eight
 * work-items load side by side. */
static uint32_t cluster_log2_for(const kn_kernels *kernels, uint64_t run)
{
    uint64_t quads = kn_divide_up(run, REDUCE_GPU_WIDTH);
    return kn_log2_up(KN_MIN(KN_MAX(quads / 8, KN_MIN(quads, 8)), kernels->group));
}

static uint64_t blocks_in(uint64_t outputs, uint64_t run, uint32_t columns)
{
    return outputs / run * kn_divide_up(run, columns);
}

static uint32_t part_length_for(const schedule *work)
{
    const problem *reduction = work->reduction;
    const kn_kernels *kernels = &reduction->kernels;
    const reduce_plan *plan = &work->plan;
    uint64_t busy = blocks_in(reduction->outputs * work->rows_to_join,
                              (uint64_t)reduction->kept.size[0] * work->rows_to_join, plan->columns);
    uint64_t wanted = kernels->gpu ? kn_planned_groups(kernels) * kernels->group >> plan->cluster_log2
                                   : (uint64_t)kernels->compute_units * CPU_TASKS_PER_UNIT;
    uint64_t least = kernels->gpu ? (uint64_t)PART_MULTIPLE << plan->cluster_log2 : KN_CPU_CHUNK / plan->columns;
    /* On a CPU, the outputs whose elements interleave then find a part still in the cache. */
    uint64_t most = kernels->gpu ? (uint64_t)GPU_MOST_PER_ITEM << plan->cluster_log2 : KN_CPU_CHUNK;
    uint64_t length = KN_MAX(reduction->length / work->rows_to_join / kn_divide_up(wanted, busy) + 1, least);
    length = KN_MAX(KN_MIN(length, most), LEAST_PART_BYTES / kiln_type_size(reduction->in->type));
    return (uint32_t)kn_round_up(length, (uint64_t)PART_MULTIPLE << plan->cluster_log2);
}

/* The rows that are left over from joining are a section of their own. */
static kiln_status take_folded_slice(void *user, const kn_iterator *folded)
{
    schedule *work = user;
    const kn_iterator *kept = work->kept;
    uint32_t rows = work->rows_to_join;
    work->plan.rows_joined = 1;
    if (rows <= 1 || folded->count < rows)
        return work->run(work, kept, folded);
    kn_iterator joined[] = {kn_iterator_resized(kept, kept->count * rows),
                            kn_iterator_resized(folded, folded->count / rows)};
    joined[1].stride[0].of[REDUCE_IN] *= rows;
    work->plan.rows_joined = rows;
    KILN_TRY(work->run(work, &joined[0], &joined[1]));
    if (folded->count % rows == 0)
        return KILN_OK;
    kn_iterator rest = kn_iterator_resized(folded, folded->count % rows);
    rest.offset[REDUCE_IN] += joined[1].count * joined[1].stride[0].of[REDUCE_IN];
    work->plan.rows_joined = 1;
    return work->run(work, kept, &rest);
}

static kiln_status each_section(schedule *work, section_fn run)
{
    work->run = run;
    if (work->reduction->length == 0)
        return take_folded_slice(work, &(kn_iterator){.rank = 1});
    return kn_coalesced_slice(&work->reduction->folded, LONGEST_FOLDED_SLICE, take_folded_slice, work);
}

static uint32_t parts_in(const kn_iterator *folded, const reduce_plan *plan)
{
    return (uint32_t)KN_MAX(kn_divide_up(folded->count, plan->part_length), 1);
}

static kiln_status count_parts(schedule *work, const kn_iterator *kept, const kn_iterator *folded)
{
    (void)kept;
    uint64_t parts = work->plan.parts + (uint64_t)parts_in(folded, &work->plan) * work->plan.rows_joined;
    if (parts > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: each output has too many elements", work->reduction->op);
    work->plan.parts = (uint32_t)parts;
    return KILN_OK;
}

static bool can_load_whole(const schedule *work, const kn_iterator *kept, const kn_iterator *folded)
{
    const kn_iterator *vectors = work->across ? kept : folded;
    const kn_iterator *other = work->across ? folded : kept;
    if (vectors->stride[0].of[REDUCE_IN] != 1)
        return false;
    return !work->reduction->kernels.gpu ||
           (kn_iterator_is_quad_aligned(vectors, REDUCE_IN, 1) && kn_iterator_is_quad_aligned(other, REDUCE_IN, 0) &&
            (work->across || folded->rank == 1 || folded->size[0] % REDUCE_GPU_WIDTH == 0));
}

/* Sets the plan's tasks, and gives the number of work-groups. */
static uint64_t assign_tasks(reduce_plan *plan, const kn_kernels *kernels, uint64_t tasks, uint64_t task_elements)
{
    plan->tasks = (uint32_t)tasks;
    plan->tasks_per_item =
        (uint32_t)KN_MAX(kn_divide_up(KN_CPU_CHUNK, KN_MAX(task_elements, 1)), kn_divide_up(tasks, KN_FEW_ITEMS));
    return kn_divide_up(tasks, kernels->gpu ? kernels->group >> plan->cluster_log2 : plan->tasks_per_item);
}

static kiln_status launch_parts(schedule *work, const kn_iterator *kept, const kn_iterator *folded)
{
    const problem *reduction = work->reduction;
    const kn_kernels *kernels = &reduction->kernels;
    reduce_plan *plan = &work->plan;
    uint64_t length = KN_MAX(KN_MIN(plan->part_length, folded->count), 1);
    uint32_t parts = parts_in(folded, plan);
    uint32_t parts_per_launch = (uint32_t)KN_MAX(kernels->slice_elements / (length * kept->count), 1);
    plan->vector_loads = can_load_whole(work, kept, folded);
    for (plan->first_part = 0; plan->first_part < parts; plan->first_part += parts_per_launch) {
        uint64_t tasks =
            KN_MIN(parts_per_launch, parts - plan->first_part) * blocks_in(kept->count, kept->size[0], plan->columns);
        uint64_t groups = assign_tasks(plan, kernels, tasks, length * KN_MIN(plan->columns, kept->size[0]));
        KILN_TRY(KN_LAUNCH(
            kernels, work->across ? "reduce_across" : "reduce_along", groups, kiln_arg_buffer(reduction->out->buffer),
            kiln_arg_buffer(reduction->length ? reduction->in->buffer : NULL), kiln_arg_buffer(work->partials),
            KN_ARG_STRUCT(*kept), KN_ARG_STRUCT(*folded), KN_ARG_STRUCT(reduction->job), KN_ARG_STRUCT(*plan)));
    }
    plan->first_slot += (uint64_t)parts * kept->count;
    plan->first_index += (int64_t)folded->count * plan->rows_joined;
    return KILN_OK;
}

/* A cluster never has more work-items than there are parts. */
static uint32_t merging_cluster_log2(const kn_kernels *kernels, uint32_t parts)
{
    return kn_log2_up(KN_MIN(parts / 4 + 1, kernels->group));
}

static kiln_status launch_merge(const schedule *work)
{
    const problem *reduction = work->reduction;
    reduce_plan plan = work->plan;
    plan.cluster_log2 = merging_cluster_log2(&reduction->kernels, plan.parts);
    uint64_t groups = assign_tasks(&plan, &reduction->kernels, work->kept->count, plan.parts);
    return KN_LAUNCH(&reduction->kernels, "reduce_parts", groups, kiln_arg_buffer(reduction->out->buffer),
                     kiln_arg_buffer(work->partials), KN_ARG_STRUCT(*work->kept), KN_ARG_STRUCT(reduction->job),
                     KN_ARG_STRUCT(plan));
}

static kiln_status launch_outputs(void *user, const kn_iterator *kept)
{
    schedule work = *(const schedule *)user;
    const kn_kernels *kernels = &work.reduction->kernels;
    reduce_plan *plan = &work.plan;
    work.kept = kept;
    plan->row_length = kept->count;
    KILN_TRY(each_section(&work, count_parts));
    uint64_t per_item = KN_MIN(plan->part_length, work.reduction->length) >> plan->cluster_log2;
    KILN_TRY(kn_check_iterations(
        kernels, work.reduction->op,
        KN_MAX(ITERATIONS_PER_ELEMENT * per_item, plan->parts >> merging_cluster_log2(kernels, plan->parts))));
    if (plan->parts == 1)
        return each_section(&work, launch_parts);
    KILN_TRY(kiln_scratch_borrow(kernels->queue, &work.partials,
                                 (uint64_t)plan->parts * kept->count * REDUCE_PARTIAL_BYTES));
    kiln_status status = each_section(&work, launch_parts);
    if (status == KILN_OK)
        status = launch_merge(&work);
    kiln_scratch_return(kernels->queue, &work.partials);
    return status;
}

static kiln_status launch(const problem *reduction)
{
    const kn_kernels *kernels = &reduction->kernels;
    schedule work = {.reduction = reduction, .plan.columns = 1, .rows_to_join = rows_to_join(reduction)};
    reduce_plan *plan = &work.plan;
    work.across = work.rows_to_join > 1 || goes_across(reduction);
    if (work.across && !kernels->gpu)
        plan->columns = reduction->kept.stride[0][REDUCE_IN] == 1 ? REDUCE_CPU_COLUMNS : GATHERED_COLUMNS;
    else if (work.across)
        plan->columns = REDUCE_GPU_WIDTH;
    else if (kernels->gpu)
        plan->cluster_log2 = cluster_log2_for(kernels, (uint64_t)reduction->folded.size[0]);
    plan->part_length = part_length_for(&work);
    /* Rows that are to be joined stay whole. */
    uint64_t outputs = kernels->slice_elements / KN_MAX(KN_MIN(plan->part_length, reduction->length), 1);
    return kn_coalesced_slice(&reduction->kept, work.rows_to_join > 1 ? NARROW_ROWS : (uint32_t)outputs, launch_outputs,
                              &work);
}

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
static void split_axes(problem *reduction, const request *asked)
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
    problem reduction = {.op = asked.name, .job = job_for(&asked, in->type), .out = out, .in = in};
    KILN_TRY(kn_kernels_get(&reduction.kernels, queue, &kn_reduce_program, specialization_for(op, in->type)));
    split_axes(&reduction, &asked);
    kn_op_check check;
    kn_op_check_begin(&check, queue, asked.name, &in, 1);
    kiln_status status = launch(&reduction);
    if (kn_op_check_fetch(&check, status, "out", out))
        kn_reduce_compare(&check, asked.is_reduced, op, asked.params.last_tie);
    return kn_op_check_end(&check, status);
}
