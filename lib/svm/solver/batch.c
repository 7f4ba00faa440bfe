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

static uint64_t working_positions(const kn_problem_batch *batch)
{
    return (uint64_t)batch->count * batch->solver->config.working_set_size;
}

kiln_status kn_batch_init(kn_problem_batch *batch, kn_device_solver *solver, kn_problem **problems, uint32_t count)
{
    const kn_svm_device *device = &solver->device;
    *batch = (kn_problem_batch){.solver = solver, .device = device, .problems = problems, .count = count};
    KILN_TRY(upload_problems(batch));
    uint64_t positions = working_positions(batch);
    /* The gpu family's working sets start as holes. */
    if (device->kernels.gpu)
        KILN_TRY(kn_svm_filled(device, &batch->working_sets, SVM_NONE, positions, sizeof(uint32_t)));
    else
        KILN_TRY(kn_svm_reserve(device, &batch->working_sets, positions, sizeof(uint32_t)));
    if (solver->has_cache)
        KILN_TRY(kn_svm_reserve(device, &batch->working_points, positions, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &batch->working_counts, count, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &batch->terms, positions, sizeof(svm_term)));
    return kn_svm_reserve(device, &batch->lists, count, sizeof(svm_list));
}

void kn_batch_release(kn_problem_batch *batch)
{
    kiln_buffer **buffers[] = {&batch->states,         &batch->variables,    &batch->flags,
                               &batch->sums,           &batch->working_sets, &batch->working_points,
                               &batch->working_counts, &batch->lists,        &batch->terms};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    free(batch->uploaded);
    free(batch->latest);
    *batch = (kn_problem_batch){0};
}

kiln_status kn_batch_read_states(kn_problem_batch *batch)
{
    KILN_TRY(kiln_read(batch->device->kernels.queue, batch->latest, batch->states, 0, kiln_buffer_size(batch->states)));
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

static const kn_row_store *store_of(const kn_problem_batch *batch)
{
    static const kn_row_store none = {NULL, NULL, NULL};
    return batch->solver->has_cache ? &batch->solver->cache.store : &none;
}

/* Adds the arguments for SOLVER_PARAMETERS. */
static void add_solver_args(kn_args *args, const kn_problem_batch *batch)
{
    KN_ADD_ARGS(args, kiln_arg_buffer(batch->states), kiln_arg_buffer(batch->variables), kiln_arg_buffer(batch->flags),
                kiln_arg_buffer(batch->sums), kiln_arg_buffer(batch->working_sets),
                KN_ARG_STRUCT(batch->solver->config));
}

static void add_cache_args(kn_args *args, const kn_problem_batch *batch)
{
    KN_ADD_ARGS(args, kiln_arg_buffer(batch->solver->matrix.blocks), kiln_arg_buffer(store_of(batch)->pool),
                kiln_arg_buffer(store_of(batch)->slot_of), kiln_arg_u32(batch->solver->matrix.rows->count));
}

static kiln_status select_working_sets(const kn_problem_batch *batch)
{
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->working_points), kiln_arg_buffer(batch->working_counts));
    add_solver_args(&args, batch);
    return kn_svm_launch_tasks(batch->device, "svm_select", batch->count, &args);
}

static kiln_status fetch_kernel_rows(const kn_problem_batch *batch)
{
    return kn_kernel_cache_fetch(&batch->solver->cache, batch->working_points, batch->working_counts,
                                 batch->solver->config.working_set_size);
}

static kiln_status gather_tiles(const kn_problem_batch *batch)
{
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->solver->tiles), kiln_arg_buffer(batch->states),
                kiln_arg_buffer(batch->working_points), kiln_arg_buffer(batch->working_counts),
                kiln_arg_u32(batch->solver->config.working_set_size));
    add_cache_args(&args, batch);
    return kn_svm_launch_tasks(batch->device, "svm_gather_tiles", working_positions(batch), &args);
}

static kiln_status solve_working_sets(const kn_problem_batch *batch)
{
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->lists), kiln_arg_buffer(batch->terms),
                kiln_arg_buffer(batch->solver->tiles));
    add_solver_args(&args, batch);
    if (!batch->device->kernels.gpu) {
        add_cache_args(&args, batch);
        KN_ADD_ARGS(&args, kiln_arg_buffer(batch->solver->matrix.rows->table));
        kn_kernel_matrix_add_scratch_args(&args, &batch->solver->matrix);
    }
    return kn_svm_launch_tasks(batch->device, "svm_solve", batch->count, &args);
}

static kiln_status update_gradients(const kn_problem_batch *batch)
{
    return kn_kernel_matrix_add_rows(&batch->solver->matrix, store_of(batch), batch->sums, batch->lists, batch->terms);
}

kiln_status kn_batch_queue_round(const kn_problem_batch *batch)
{
    KILN_TRY(select_working_sets(batch));
    if (batch->solver->has_cache)
        KILN_TRY(fetch_kernel_rows(batch));
    if (batch->device->kernels.gpu)
        KILN_TRY(gather_tiles(batch));
    KILN_TRY(solve_working_sets(batch));
    return update_gradients(batch);
}

/* For pending changes, the host fills in what the selection and SMO would have left on the device. */
typedef struct replay_buffer {
    uint32_t *working_points;
    uint32_t *working_counts;
    svm_list *lists;
    svm_term *terms;
} replay_buffer;

/* Turns as many of a problem's pending changes into terms as a working set holds, and gives their number. */
static uint32_t take_pending(const kn_problem_batch *batch, kn_problem *problem, svm_term *terms)
{
    uint32_t count = 0;
    for (unsigned side = 0; problem->has_pending && side < kn_block_count(problem); side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            if (own->pending[i] == 0)
                continue;
            if (count == batch->solver->config.working_set_size)
                return count;
            terms[count++] = (svm_term){kn_to_wide(batch->device, own->pending[i]), own->first + i, own->first + i};
            own->pending[i] = 0;
        }
    }
    problem->has_pending = false;
    return count;
}

static kiln_status replay_pending(const kn_problem_batch *batch, replay_buffer *replay)
{
    kiln_queue *queue = batch->device->kernels.queue;
    uint64_t positions = working_positions(batch);
    KILN_TRY(KN_NEW(replay->terms, positions));
    KILN_TRY(KN_NEW(replay->lists, batch->count));
    uint32_t total = 0;
    for (uint32_t p = 0; p < batch->count; total += replay->lists[p++].count)
        replay->lists[p] = (svm_list){total, take_pending(batch, batch->problems[p], replay->terms + total)};
    KILN_TRY(kiln_write(queue, batch->lists, 0, replay->lists, batch->count * sizeof(svm_list)));
    KILN_TRY(kiln_write(queue, batch->terms, 0, replay->terms, total * sizeof(svm_term)));
    if (batch->solver->has_cache) {
        KILN_TRY(KN_NEW(replay->working_points, positions));
        KILN_TRY(KN_NEW(replay->working_counts, batch->count));
        for (size_t p = 0; p < batch->count; p++) {
            svm_list list = replay->lists[p];
            replay->working_counts[p] = list.count;
            for (uint32_t i = 0; i < list.count; i++)
                replay->working_points[p * batch->solver->config.working_set_size + i] =
                    replay->terms[list.first + i].row;
        }
        KILN_TRY(kiln_write(queue, batch->working_points, 0, replay->working_points, positions * sizeof(uint32_t)));
        KILN_TRY(kiln_write(queue, batch->working_counts, 0, replay->working_counts, batch->count * sizeof(uint32_t)));
        KILN_TRY(fetch_kernel_rows(batch));
    }
    return update_gradients(batch);
}

kiln_status kn_batch_queue_pending(const kn_problem_batch *batch)
{
    replay_buffer replay = {0};
    kiln_status status = replay_pending(batch, &replay);
    free(replay.working_points);
    free(replay.working_counts);
    free(replay.lists);
    free(replay.terms);
    return status;
}
