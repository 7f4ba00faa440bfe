#include "svm/solver/batch.h"

enum {
    /* LIBSVM's limit on iterations is the greater of these two. */
    LEAST_ITERATION_LIMIT = 10000000,
    ITERATIONS_PER_VARIABLE = 100,
    /* A small problem gets this many iterations per pair of variables. If it takes more it is badly conditioned,
     * and the host's solver is quicker. */
    SMALL_PROBLEM_ITERATIONS = 4,
    /* A sound device ends a problem within three rounds of its last iteration. */
    MAX_IDLE_READS = 64,
    FLAG_PADDING = 16 /* The flags are read a vector at a time. */
};

/* Gives the iterations after which the device hands a problem over to the host. */
static uint64_t stall_iterations(const kn_problem *problem, kn_float_error error)
{
    uint64_t count = kn_variable_count(problem);
    /* Where one kernel value's error, times a bound, is a good share of the margin, floats may never converge. */
    bool may_be_hopeless = error.bound * KN_MAX(problem->sides[0].cost, problem->sides[1].cost) > 1.0 / 16;
    uint64_t least = may_be_hopeless ? 0 : KN_MIN(SMALL_PROBLEM_ITERATIONS * count * count, LEAST_ITERATION_LIMIT);
    return KN_MAX(count * ITERATIONS_PER_VARIABLE, least);
}

static svm_problem place_problem(kn_problem_batch *batch, const kn_problem *problem)
{
    uint64_t own_limit = stall_iterations(problem, batch->solver->float_error);
    svm_problem state = {.first = batch->variable_count,
                         .stall_iterations = KN_MIN(own_limit, problem->max_iterations),
                         .max_iterations = problem->max_iterations};
    batch->variable_count += kn_variable_count(problem);
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        bool shares = side >= kn_block_count(problem);
        state.sides[side] = (svm_side){kn_to_wide(batch->device, own->linear_term), own->count, own->block, own->first,
                                       shares ? state.sides[0].first_sum : batch->sum_count};
        batch->sum_count += shares ? 0 : batch->solver->blocks[own->block].pitch;
    }
    return state;
}

/* One side's part of the batch's arrays, while those are mapped. */
typedef struct mapped_side {
    const kn_side *own;
    unsigned number;
    uint32_t pitch;
    svm_variable *variables;
    wide *sums;
    unsigned char *flags;
} mapped_side;

typedef void (*side_visitor)(const kn_svm_device *device, const mapped_side *side);

static void visit_mapped(const kn_problem_batch *batch, void *const arrays[3], side_visitor visit)
{
    for (uint32_t p = 0; p < batch->count; p++) {
        const svm_problem *state = &batch->uploaded[p];
        for (unsigned side = 0; side < 2; side++) {
            const kn_side *own = &batch->problems[p]->sides[side];
            size_t first = state->first + (side ? state->sides[0].count : 0);
            visit(batch->device,
                  &(mapped_side){own, side, batch->solver->blocks[own->block].pitch, (svm_variable *)arrays[0] + first,
                                 (wide *)arrays[1] + state->sides[side].first_sum,
                                 arrays[2] ? (unsigned char *)arrays[2] + first : NULL});
        }
    }
    if (arrays[2])
        memset((unsigned char *)arrays[2] + batch->variable_count, 0, FLAG_PADDING);
}

/* The flags are mapped only for writing. */
static kiln_status visit_sides(const kn_problem_batch *batch, kiln_access access, side_visitor visit)
{
    kiln_queue *queue = batch->device->kernels.queue;
    kiln_buffer *buffers[] = {batch->variables, batch->sums, batch->flags};
    void *arrays[] = {NULL, NULL, NULL};
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < (access == KILN_ACCESS_READ ? 2U : 3U) && status == KILN_OK; i++)
        status = kiln_map(queue, &arrays[i], buffers[i], 0, kiln_buffer_size(buffers[i]), access);
    if (status == KILN_OK)
        visit_mapped(batch, arrays, visit);
    for (size_t i = 0; i < KN_COUNT_OF(arrays) && arrays[i]; i++) {
        kiln_status unmapped = kiln_unmap(queue, &arrays[i], buffers[i]);
        status = status == KILN_OK ? unmapped : status;
    }
    return status;
}

static void write_side(const kn_svm_device *device, const mapped_side *side)
{
    const kn_side *own = side->own;
    unsigned grow = side->number ? SVM_I_LOW : SVM_I_UP;
    for (uint32_t i = 0; i < own->count; i++) {
        svm_variable variable = {kn_to_wide(device, own->alphas[i]), kn_to_wide(device, kn_bound_of(own, i))};
        double alpha = kn_from_wide(device, variable.alpha);
        side->variables[i] = variable;
        side->flags[i] = (unsigned char)((alpha < kn_from_wide(device, variable.bound) ? grow : 0) |
                                         (alpha > 0 ? SVM_FREE ^ grow : 0));
        side->sums[i] = kn_to_wide(device, own->sums[i]);
    }
    if (own->count > 0)
        memset(side->sums + own->count, 0, (side->pitch - own->count) * sizeof(wide));
}

static void read_side(const kn_svm_device *device, const mapped_side *side)
{
    const kn_side *own = side->own;
    for (uint32_t i = 0; i < own->count; i++) {
        double alpha = kn_from_wide(device, side->variables[i].alpha);
        double bound = kn_bound_of(own, i);
        /* A bound that a float pair could not hold exactly comes back as the one that was given. */
        bool bounded = alpha >= kn_from_wide(device, side->variables[i].bound);
        own->alphas[i] = alpha <= 0 ? 0 : bounded ? bound : KN_MIN(alpha, bound);
        own->sums[i] = kn_from_wide(device, side->sums[i]);
    }
}

static kiln_status upload_problems(kn_problem_batch *batch)
{
    const kn_svm_device *device = batch->device;
    KILN_TRY(KN_NEW(batch->latest, batch->count));
    KILN_TRY(KN_NEW(batch->uploaded, batch->count));
    for (uint32_t p = 0; p < batch->count; p++)
        batch->latest[p] = batch->uploaded[p] = place_problem(batch, batch->problems[p]);
    KILN_TRY(kn_svm_upload(device, &batch->states, batch->latest, batch->count, sizeof(svm_problem)));
    KILN_TRY(kn_svm_reserve(device, &batch->variables, batch->variable_count, sizeof(svm_variable)));
    KILN_TRY(kn_svm_reserve(device, &batch->sums, batch->sum_count, sizeof(wide)));
    KILN_TRY(kn_svm_reserve(device, &batch->flags, (uint64_t)batch->variable_count + FLAG_PADDING, 1));
    return visit_sides(batch, KILN_ACCESS_OVERWRITE, write_side);
}

/* The gpu family's working sets start as holes. */
static kiln_status reserve_for_gpu(kn_problem_batch *batch)
{
    const kn_svm_device *device = batch->device;
    uint64_t positions = kn_working_positions(batch);
    KILN_TRY(kn_svm_filled(device, &batch->working_sets, SVM_NONE, positions, sizeof(uint32_t)));
    if (batch->solver->computes_tiles)
        KILN_TRY(kn_svm_reserve(device, &batch->members, positions, sizeof(svm_request)));
    return kn_svm_reserve(device, &batch->findings, batch->count, kn_findings_bytes(batch->solver));
}

kiln_status kn_batch_init(kn_problem_batch *batch, kn_device_solver *solver, kn_problem **problems, uint32_t count)
{
    const kn_svm_device *device = &solver->device;
    *batch = (kn_problem_batch){.solver = solver, .device = device, .problems = problems, .count = count};
    KILN_TRY(upload_problems(batch));
    uint64_t positions = kn_working_positions(batch);
    if (device->kernels.gpu)
        KILN_TRY(reserve_for_gpu(batch));
    else
        KILN_TRY(kn_svm_reserve(device, &batch->working_sets, positions, sizeof(uint32_t)));
    if (solver->has_cache || device->kernels.gpu)
        KILN_TRY(kn_svm_reserve(device, &batch->working_points, positions, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &batch->working_counts, count, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &batch->terms, positions, sizeof(svm_term)));
    return kn_svm_reserve(device, &batch->lists, count, sizeof(svm_list));
}

void kn_batch_release(kn_problem_batch *batch)
{
    kiln_buffer **buffers[] = {&batch->states,       &batch->variables,      &batch->flags,          &batch->sums,
                               &batch->working_sets, &batch->working_points, &batch->working_counts, &batch->lists,
                               &batch->terms,        &batch->members,        &batch->findings};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    free(batch->uploaded);
    free(batch->latest);
    *batch = (kn_problem_batch){0};
}

/* One wait serves the states and the kernel cache. */
static kiln_status read_back(kn_problem_batch *batch)
{
    kiln_queue *queue = batch->device->kernels.queue;
    kiln_status status = kn_kernel_cache_queue_read(&batch->solver->cache);
    if (status == KILN_OK)
        status = kiln_read(queue, batch->latest, batch->states, 0, kiln_buffer_size(batch->states));
    if (status != KILN_OK && batch->solver->cache.is_growing)
        KN_KEEPING_MESSAGE((void)kiln_finish(queue));
    return status;
}

kiln_status kn_batch_read_states(kn_problem_batch *batch)
{
    KILN_TRY(read_back(batch));
    uint64_t steps = 0;
    for (uint32_t p = 0; p < batch->count; p++) {
        kn_problem *problem = batch->problems[p];
        steps += KN_MIN(batch->latest[p].iterations, batch->uploaded[p].stall_iterations);
        problem->converged = batch->latest[p].status == SVM_CONVERGED;
        problem->gap = (double)batch->latest[p].gap;
        problem->iterations = batch->latest[p].iterations;
        problem->float_error = batch->solver->float_error;
    }
    batch->idle_reads = steps > batch->most_steps ? 0 : batch->idle_reads + 1;
    batch->most_steps = KN_MAX(batch->most_steps, steps);
    if (batch->idle_reads > MAX_IDLE_READS)
        return KN_FAIL(KILN_ERR_DEVICE_LOST, "svm: the device computes wrongly: its solver neither advances nor ends");
    return KILN_OK;
}

kiln_status kn_batch_read_solutions(const kn_problem_batch *batch)
{
    return visit_sides(batch, KILN_ACCESS_READ, read_side);
}
