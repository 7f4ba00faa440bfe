/* An output's elements are cut into parts. For a sum of floats those follow from the shapes and the device's limits
 * alone, so neither a measurement nor the size of a launch changes the order of its additions. */
#include "ops/reduce/launch.h"

#include "ops/common/partition.h"

enum {
    LONGEST_FOLDED_SLICE = 1 << 30,
    FEW_COLUMNS = 12,  /* Fewer columns would leave a vector across them mostly empty. */
    NARROW_ROWS = 256, /* Shorter rows of outputs are joined, if they follow each other in memory. */
    JOINED_COLUMNS = 1024,
    GATHERED_COLUMNS = 64,
    LEAST_PART_BYTES = 512, /* This keeps the partial results under a tenth of the input. */
    CPU_TASKS_PER_UNIT = 16,
    GPU_MOST_PER_ITEM = 4096,
    GPU_BYTES_PER_PARTIAL_BYTE = 15, /* With at least two whole parts, this too keeps them under a tenth. */
    GPU_ROWS_IN_FLIGHT = 4,
    SECTOR_BYTES = 32,
    MOST_MERGED_PARTS = 4096, /* One group would be slow to merge more, so a launch thins them out first. */
    LEAST_THINNED_PARTS = 1024,
    MOST_THINNING = 64,
    ITERATIONS_PER_ELEMENT = 12, /* This holds if each element is a run of its own, and no loop is unrolled. */
    PART_MULTIPLE = 64
};

typedef struct schedule schedule;

/* Handles one section of each output's elements, with the outputs as its kernel sees them. */
typedef kiln_status (*section_fn)(schedule *work, const kn_iterator *kept, const kn_iterator *folded);

struct schedule {
    const kn_reduction *reduction;
    reduce_plan plan;
    bool across;           /* A vector holds several outputs, and not several elements of one. */
    uint32_t rows_to_join; /* This is 1 if no rows are joined. */
    const kn_iterator *kept;
    kiln_buffer *partials;
    section_fn run;
};

/* The result is a multiple of the vector width, so that the joined rows are whole vectors. */
static uint32_t rows_to_join(const kn_reduction *reduction)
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

static bool goes_across(const kn_reduction *reduction)
{
    const kn_coalesced *kept = &reduction->kept;
    const kn_coalesced *folded = &reduction->folded;
    uint64_t spacing = kn_magnitude(kept->stride[0][REDUCE_IN]);
    /* A GPU's work-items share short runs without waste, and load them in order. */
    int64_t short_run = reduction->kernels.gpu ? 2 * REDUCE_GPU_WIDTH : REDUCE_CPU_WIDTH;
    return kept->size[0] >= FEW_COLUMNS &&
           (folded->size[0] < short_run || (spacing > 0 && spacing < kn_magnitude(folded->stride[0][REDUCE_IN])));
}

/* A cluster is the work-items that share a task. Each takes eight quads of a long run, and four of a shorter one, but
 * enough work-items load side by side to fill a sector. */
static uint32_t cluster_log2_for(const kn_reduction *reduction)
{
    uint64_t quads = kn_divide_up((uint64_t)reduction->folded.size[0], REDUCE_GPU_WIDTH);
    uint64_t for_sector = SECTOR_BYTES / (REDUCE_GPU_WIDTH * kiln_type_size(reduction->in->type));
    uint64_t items = KN_MAX(KN_MAX(quads / 8, KN_MIN(quads / 4, 8)), KN_MIN(quads, for_sector));
    return kn_log2_up(KN_MIN(items, reduction->kernels.group));
}

static uint64_t blocks_in(uint64_t outputs, uint64_t run, uint32_t columns)
{
    return outputs / run * kn_divide_up(run, columns);
}

/* Gives the length of the parts with which there are at least this many tasks. */
static uint64_t length_for_tasks(const schedule *work, uint64_t tasks)
{
    const kn_reduction *reduction = work->reduction;
    uint64_t blocks = blocks_in(reduction->outputs * work->rows_to_join,
                                (uint64_t)reduction->kept.size[0] * work->rows_to_join, work->plan.columns);
    return reduction->length / work->rows_to_join / kn_divide_up(tasks, blocks) + 1;
}

/* A part is short enough that the outputs whose elements interleave find it still in the cache. */
static uint32_t cpu_part_length(const schedule *work)
{
    const kn_reduction *reduction = work->reduction;
    uint64_t length = length_for_tasks(work, (uint64_t)reduction->kernels.compute_units * CPU_TASKS_PER_UNIT);
    length = KN_MIN(KN_MAX(length, KN_CPU_CHUNK / work->plan.columns), KN_CPU_CHUNK);
    return (uint32_t)kn_round_up(KN_MAX(length, LEAST_PART_BYTES / kiln_type_size(reduction->in->type)), PART_MULTIPLE);
}

static uint32_t gpu_part_length(const schedule *work)
{
    const kn_reduction *reduction = work->reduction;
    const kn_kernels *kernels = &reduction->kernels;
    uint32_t cluster_log2 = work->plan.cluster_log2;
    uint64_t groups = reduction->rounds ? kn_planned_groups(kernels) : 2 * (uint64_t)KN_MAX(kernels->filling_groups, 1);
    uint64_t length = KN_MIN(length_for_tasks(work, groups * kernels->group >> cluster_log2),
                             (uint64_t)GPU_MOST_PER_ITEM << cluster_log2);
    uint64_t least =
        (uint64_t)GPU_BYTES_PER_PARTIAL_BYTE * reduction->partial_bytes / kiln_type_size(reduction->in->type);
    length = KN_MAX(length, reduction->length < 2 * least ? reduction->length : least);
    return (uint32_t)kn_round_up(length, work->across ? GPU_ROWS_IN_FLIGHT : (uint64_t)PART_MULTIPLE << cluster_log2);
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
    const kn_reduction *reduction = work->reduction;
    const kn_kernels *kernels = &reduction->kernels;
    reduce_plan *plan = &work->plan;
    uint64_t length = KN_MAX(KN_MIN(plan->part_length, folded->count), 1);
    uint32_t parts = parts_in(folded, plan);
    uint32_t parts_per_launch = (uint32_t)KN_MAX(kernels->slice_elements / (length * kept->count), 1);
    plan->vector_loads = can_load_whole(work, kept, folded);
    for (plan->first_part = 0; plan->first_part < parts; plan->first_part += parts_per_launch) {
        uint64_t taken = KN_MIN(parts_per_launch, parts - plan->first_part);
        const kn_slice slice = {.elements = taken * length * kept->count};
        uint64_t tasks = taken * blocks_in(kept->count, kept->size[0], plan->columns);
        uint64_t groups = assign_tasks(plan, kernels, tasks, length * KN_MIN(plan->columns, kept->size[0]));
        KILN_TRY(KN_LAUNCH_SLICE(kernels, slice, work->across ? "reduce_across" : "reduce_along", groups,
                                 kiln_arg_buffer(reduction->out->buffer),
                                 kiln_arg_buffer(reduction->length ? reduction->in->buffer : NULL),
                                 kiln_arg_buffer(work->partials), KN_ARG_STRUCT(*kept), KN_ARG_STRUCT(*folded),
                                 KN_ARG_STRUCT(reduction->job), KN_ARG_STRUCT(*plan)));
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

/* Merges each output's partial results down to so few that one group can finish them, and updates their number. */
static kiln_status thin_out_parts(const schedule *work, uint32_t *parts)
{
    const kn_kernels *kernels = &work->reduction->kernels;
    uint64_t before = (uint64_t)*parts * work->kept->count;
    *parts = (uint32_t)KN_MAX(kn_divide_up(*parts, MOST_THINNING), LEAST_THINNED_PARTS);
    uint64_t after = (uint64_t)*parts * work->kept->count;
    return KN_LAUNCH(kernels, "reduce_thin_out", kn_divide_up(after, kernels->group), kiln_arg_buffer(work->partials),
                     kiln_arg_u64(before), kiln_arg_u64(after));
}

static kiln_status launch_merge(const schedule *work)
{
    const kn_reduction *reduction = work->reduction;
    reduce_plan plan = work->plan;
    if (reduction->kernels.gpu && plan.parts > MOST_MERGED_PARTS)
        KILN_TRY(thin_out_parts(work, &plan.parts));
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
                                 (uint64_t)plan->parts * kept->count * work.reduction->partial_bytes));
    kiln_status status = each_section(&work, launch_parts);
    if (status == KILN_OK)
        status = launch_merge(&work);
    kiln_scratch_return(kernels->queue, &work.partials);
    return status;
}

kiln_status kn_reduce_launch(const kn_reduction *reduction)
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
        plan->cluster_log2 = cluster_log2_for(reduction);
    plan->part_length = kernels->gpu ? gpu_part_length(&work) : cpu_part_length(&work);
    /* Rows that are to be joined stay whole. */
    uint64_t outputs = kernels->slice_elements / KN_MAX(KN_MIN(plan->part_length, reduction->length), 1);
    return kn_coalesced_slice(&reduction->kept, work.rows_to_join > 1 ? NARROW_ROWS : (uint32_t)outputs, launch_outputs,
                              &work);
}
