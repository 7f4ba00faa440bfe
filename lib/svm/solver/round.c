#include "svm/solver/round.h"

/* A step of SMO takes about as long as this many multiply-adds for each position of the largest working set. */
enum {
    STEP_COST = 64
};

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

static kiln_status scan_variables(const kn_problem_batch *batch)
{
    const kn_device_solver *solver = batch->solver;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->findings), kiln_arg_u32(solver->scanners));
    add_solver_args(&args, batch);
    uint64_t constraints = (uint64_t)batch->count << solver->config.separate_sides;
    return kn_svm_launch_items(batch->device, "svm_scan", constraints * solver->scanners, &args);
}

static kiln_status select_working_sets(const kn_problem_batch *batch)
{
    const kn_device_solver *solver = batch->solver;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->working_points), kiln_arg_buffer(batch->working_counts));
    if (batch->device->kernels.gpu) {
        KILN_TRY(scan_variables(batch));
        KN_ADD_ARGS(&args, kiln_arg_buffer(solver->computes_tiles ? solver->tile_matrix.blocks : NULL),
                    kiln_arg_buffer(batch->members), kiln_arg_buffer(batch->findings), kiln_arg_u32(solver->scanners));
    }
    add_solver_args(&args, batch);
    return kn_svm_launch_tasks(batch->device, "svm_select", batch->count, &args);
}

static kiln_status fetch_kernel_rows(const kn_problem_batch *batch)
{
    if (!batch->solver->has_cache)
        return KILN_OK;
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
    /* A value that is gathered may have a cache line to itself. */
    uint64_t cost = (uint64_t)batch->solver->config.working_set_size * KN_LINE_COST;
    return kn_svm_launch_sliced(batch->device, "svm_gather_tiles", kn_working_positions(batch), cost, &args);
}

static kiln_status compute_tiles(const kn_problem_batch *batch)
{
    const kn_row_store store = {.requests = batch->members, .pool = batch->solver->tiles};
    return kn_kernel_matrix_compute_rows(&batch->solver->tile_matrix, &store);
}

static uint64_t smo_cost(const kn_problem_batch *batch)
{
    uint64_t positions = SVM_GPU_MAX_WORKING_SET(batch->device->kernels.group);
    return batch->solver->config.max_steps * positions * STEP_COST;
}

static kiln_status solve_working_sets(const kn_problem_batch *batch)
{
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->lists), kiln_arg_buffer(batch->terms),
                kiln_arg_buffer(batch->solver->tiles));
    add_solver_args(&args, batch);
    if (batch->device->kernels.gpu) {
        KN_ADD_ARGS(&args, kiln_arg_buffer(batch->working_points), kiln_arg_buffer(batch->working_counts));
        return kn_svm_launch_sliced(batch->device, "svm_solve", batch->count, smo_cost(batch), &args);
    }
    add_cache_args(&args, batch);
    KN_ADD_ARGS(&args, kiln_arg_buffer(batch->solver->matrix.rows->table));
    kn_kernel_matrix_add_scratch_args(&args, &batch->solver->matrix);
    return kn_svm_launch_tasks(batch->device, "svm_solve", batch->count, &args);
}

static kiln_status update_gradients(const kn_problem_batch *batch)
{
    return kn_kernel_matrix_add_rows(&batch->solver->matrix, store_of(batch), batch->sums, batch->lists, batch->terms);
}

kiln_status kn_batch_queue_round(const kn_problem_batch *batch)
{
    KILN_TRY(select_working_sets(batch));
    if (batch->solver->computes_tiles) {
        KILN_TRY(compute_tiles(batch));
        KILN_TRY(solve_working_sets(batch));
        KILN_TRY(fetch_kernel_rows(batch));
    } else {
        KILN_TRY(fetch_kernel_rows(batch));
        if (batch->device->kernels.gpu)
            KILN_TRY(gather_tiles(batch));
        KILN_TRY(solve_working_sets(batch));
    }
    return update_gradients(batch);
}

/* A round takes in half a working set, and usually needs a small part of the steps that it may take. */
double kn_batch_round_cost(const kn_problem_batch *batch)
{
    const kn_device_solver *solver = batch->solver;
    double values = (double)batch->sum_count * solver->config.working_set_size / 2;
    return values * (double)kn_kernel_matrix_value_cost(&solver->matrix) + (double)(batch->count * smo_cost(batch)) / 8;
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
    uint64_t positions = kn_working_positions(batch);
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
