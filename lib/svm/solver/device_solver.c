#include "svm/solver/device_solver.h"

#include "os/os.h"
#include "svm/solver/device_load.h"
#include "svm/solver/round.h"

#include <math.h>

enum {
    /* A batch ends at this many sums, or on a GPU when its tiles take this fraction of the memory. */
    MAX_BATCH_SUMS = 1 << 21,
    TILE_MEMORY_SHARE = 16,
    /* Each read-back idles the device, while a round after the last costs only its empty launches. */
    CPU_ROUNDS_PER_READ = 3,
    GPU_ROUNDS_PER_READ = 8,
    SLICES_PER_READ = 10
};

/* Progress is reported, and may cancel, about this often on a slow GPU. It is the time of SLICES_PER_READ slices. */
static const double seconds_per_read = 0.25;

/* Planning a batch */

static uint64_t tile_bytes(const kn_device_solver *solver)
{
    uint64_t size = solver->config.working_set_size;
    return size * KN_MAX(size, solver->device.kernels.gpu ? 1 : solver->device.strip_columns) * sizeof(float);
}

/* Gives how many of the problems fit in a batch, which is at least one, and counts them in their blocks. */
static uint32_t admit_problems(kn_device_solver *solver, kn_problem *const *problems, uint32_t count)
{
    uint32_t size = solver->config.working_set_size;
    const kiln_device_info *info = kiln_context_device(solver->device.context);
    uint64_t bytes = info->max_buffer_bytes;
    uint64_t tile_budget = KN_MAX(info->memory_bytes / TILE_MEMORY_SHARE, KN_TILE_BYTES);
    uint64_t most = KN_MIN(solver->most_problems, bytes / sizeof(svm_term) / size);
    if (solver->device.kernels.gpu)
        most = KN_MIN(most, KN_MIN(bytes, tile_budget) / KN_MAX(tile_bytes(solver), kn_findings_bytes(solver)));
    uint32_t most_per_block = solver->has_cache ? kn_kernel_cache_capacity(&solver->cache, size) : UINT32_MAX;
    for (uint32_t b = 0; b < solver->block_count; b++)
        solver->blocks[b].problem_count = 0;
    uint64_t sums = 0;
    for (uint32_t p = 0; p < count; p++) {
        svm_block *blocks[] = {&solver->blocks[problems[p]->sides[0].block],
                               &solver->blocks[problems[p]->sides[1].block]};
        sums += (uint64_t)blocks[0]->pitch + blocks[1]->pitch;
        if (p > 0 && (p >= most || sums > KN_MIN(MAX_BATCH_SUMS, bytes / sizeof(svm_variable)) ||
                      KN_MAX(blocks[0]->problem_count, blocks[1]->problem_count) >= most_per_block))
            return p;
        for (unsigned side = 0; side < kn_block_count(problems[p]); side++)
            blocks[side]->problem_count++;
    }
    return count;
}

static uint64_t blocks_of(const kn_problem *problem)
{
    return (uint64_t)problem->sides[0].block << 32 | problem->sides[1].block;
}

/* With the larger problems first, the cores end together. The folds of a pair stay neighbours. */
static int larger_first(const void *a, const void *b)
{
    const kn_problem *one = *(kn_problem *const *)a;
    const kn_problem *other = *(kn_problem *const *)b;
    if (kn_variable_count(one) != kn_variable_count(other))
        return kn_variable_count(one) > kn_variable_count(other) ? -1 : 1;
    return (blocks_of(one) > blocks_of(other)) - (blocks_of(one) < blocks_of(other));
}

/* The problems' sums follow each other, and each side's have its block's pitch. */
static void plan_sums(kn_device_solver *solver, kn_problem *const *problems, uint32_t count)
{
    uint32_t most_folds = solver->has_cache || solver->device.kernels.gpu ? 1 : SVM_CPU_FOLDS;
    for (svm_segment segment = {0}; segment.list < count; segment.list += segment.folds) {
        const kn_problem *problem = problems[segment.list];
        segment.folds = 1;
        while (segment.folds < KN_MIN(most_folds, count - segment.list) &&
               blocks_of(problems[segment.list + segment.folds]) == blocks_of(problem))
            segment.folds++;
        segment.fold_pitch = 0;
        for (unsigned side = 0; side < kn_block_count(problem); side++)
            segment.fold_pitch += solver->blocks[problem->sides[side].block].pitch;
        for (unsigned side = 0; side < kn_block_count(problem); side++) {
            segment.block = problem->sides[side].block;
            kn_kernel_matrix_plan_sums(&solver->matrix, segment, solver->blocks[segment.block].width);
            segment.sums += solver->blocks[segment.block].pitch;
        }
        segment.sums += (segment.folds - 1) * segment.fold_pitch;
    }
}

static kiln_status plan_cache(kn_device_solver *solver, kn_problem *const *problems, uint32_t count)
{
    uint32_t listed = 0;
    for (uint32_t b = 0; b < solver->block_count; b++) {
        svm_block *block = &solver->blocks[b];
        if (block->problem_count > 0)
            kn_kernel_matrix_plan_block(&solver->matrix, b, block->width);
        block->first_request = listed * solver->config.working_set_size;
        listed += block->problem_count;
        block->first_problem = listed; /* The loop below counts this down to the start of the block's list. */
    }
    uint32_t *block_problems = NULL;
    KILN_TRY(KN_NEW(block_problems, listed));
    for (uint32_t p = count; p-- > 0;)
        for (unsigned side = 0; side < kn_block_count(problems[p]); side++)
            block_problems[--solver->blocks[problems[p]->sides[side].block].first_problem] = p;
    kiln_status status = kn_kernel_cache_plan(&solver->cache, block_problems, listed, solver->config.working_set_size);
    free(block_problems);
    return status;
}

/* The selection sets each block's requests. The first problem is the largest. */
static kiln_status plan_tiles(kn_device_solver *solver, kn_problem *const *problems, uint32_t count)
{
    uint32_t size = solver->config.working_set_size;
    svm_block *blocks = NULL;
    KILN_TRY(KN_NEW(blocks, count));
    for (uint32_t p = 0; p < count; p++) {
        blocks[p] = (svm_block){.pool_start = (uint64_t)p * size * size,
                                .width = SVM_GPU_SET_SIZE(kn_variable_count(problems[p]), size),
                                .pitch = size,
                                .first_request = p * size};
        kn_kernel_matrix_plan_block(&solver->tile_matrix, p, blocks[p].width);
    }
    kiln_status status = kn_kernel_matrix_commit_plan(&solver->tile_matrix, blocks, count, blocks[0].width, 0);
    free(blocks);
    return status;
}

/* Begins a batch with as many of the problems as fit, and lowers `*count` to their number. */
static kiln_status begin_batch(kn_device_solver *solver, kn_problem_batch *batch, kn_problem **problems,
                               uint32_t *count)
{
    const kn_svm_device *device = &solver->device;
    uint32_t size = solver->config.working_set_size;
    KILN_TRY(kn_kernel_matrix_reserve_scratch(&solver->matrix,
                                              solver->has_cache ? 1 : kn_divide_up(size, device->strip_columns)));
    *count = admit_problems(solver, problems, *count);
    if (solver->has_cache)
        KILN_TRY(kn_kernel_cache_reserve(&solver->cache, size));
    qsort(problems, *count, sizeof(kn_problem *), larger_first);
    plan_sums(solver, problems, *count);
    if (solver->has_cache)
        KILN_TRY(plan_cache(solver, problems, *count));
    if (solver->computes_tiles)
        KILN_TRY(plan_tiles(solver, problems, *count));
    uint64_t tiles = device->kernels.gpu ? *count : KN_MIN(*count, solver->matrix.workers);
    KILN_TRY(kn_svm_grow(device, &solver->tiles, tiles * tile_bytes(solver)));
    uint64_t busiest = 0;
    for (uint32_t b = 0; b < solver->block_count; b++)
        busiest = KN_MAX(busiest, solver->blocks[b].problem_count);
    KILN_TRY(kn_kernel_matrix_commit_plan(&solver->matrix, solver->blocks, solver->block_count,
                                          KN_MIN(busiest * size, solver->points.count), size));
    return kn_batch_init(batch, solver, problems, *count);
}

/* After this many problems did not fit, halves the cache and the batch. The working set is halved last, since its size
 * alone decides the last bits of a solution. Gives false if all three are at their least. */
static bool use_less_memory(kn_device_solver *solver, uint32_t problems)
{
    problems = KN_MIN(problems, solver->most_problems);
    uint32_t size = solver->config.working_set_size;
    uint32_t slots = solver->cache.slot_count;
    bool has_spare_slots = slots > size;
    if (!has_spare_slots && problems == 1) {
        if (size == KN_LEAST_WORKING_SET)
            return false;
        size /= 2;
        kn_device_solver_limit_working_set(solver, size);
    }
    /* If the cache itself did not fit, the problems have not been tried yet. */
    if (!has_spare_slots || solver->cache.store.pool)
        solver->most_problems = KN_MAX(problems / 2, 1);
    if (solver->has_cache)
        kn_kernel_cache_resize(&solver->cache, KN_MAX(slots / 2, KN_MIN(slots, size)));
    kiln_buffer_destroy(&solver->tiles);
    kn_kernel_matrix_forget_plan(&solver->matrix);
    return true;
}

static kiln_status begin_batch_that_fits(kn_device_solver *solver, kn_problem_batch *batch, kn_problem **problems,
                                         uint32_t most)
{
    for (;;) {
        uint32_t count = most;
        kiln_status status = begin_batch(solver, batch, problems, &count);
        if (!kn_svm_may_retry(solver->device.kernels.queue, status) || !use_less_memory(solver, count))
            return status;
        kn_batch_release(batch);
    }
}

/* Running a batch */

/* The gap falls roughly by a constant factor in each round. */
static double share_done(const svm_problem *state, float eps)
{
    if (state->status != SVM_RUNNING)
        return 1;
    if (!(state->gap > eps && state->first_gap > eps && isfinite(state->first_gap)))
        return 0;
    return log((double)(state->first_gap / state->gap)) / log((double)state->first_gap / (double)eps);
}

/* A round finds the gap before it moves anything, so the objective that belongs with that gap is taken first. The
 * report covers the batch's problems and those before them. */
static kiln_status run_recorded_round(kn_problem_batch *batch, const kn_problem_list *list, int64_t round)
{
    KILN_TRY(kn_batch_read_solutions(batch));
    for (uint32_t p = 0; p < batch->count; p++)
        batch->problems[p]->objective = kn_objective_of(list->set, batch->problems[p], &(double){0});
    KILN_TRY(kn_batch_queue_round(batch));
    KILN_TRY(kn_batch_read_states(batch));
    double objective = 0;
    double gap = 0;
    for (kn_problem **problem = list->problems; problem < batch->problems + batch->count; problem++) {
        objective += (*problem)->objective;
        gap = fmax(gap, (*problem)->gap);
    }
    const kiln_scalar scalars[] = {{"objective", objective}, {"gap", gap}};
    kiln_report report = KILN_REPORT_INIT;
    report.score = &objective;
    report.scalars = scalars;
    report.scalar_count = KN_COUNT_OF(scalars);
    return kiln_recorder_report(list->recorder, round, &report);
}

/* Gives the rounds to queue for one read, if this many would take the time that is meant for it. */
static uint32_t rounds_within(const kn_problem_batch *batch, double rounds)
{
    if (!batch->device->kernels.gpu)
        return CPU_ROUNDS_PER_READ;
    return rounds < GPU_ROUNDS_PER_READ ? (uint32_t)fmax(rounds, 1) : GPU_ROUNDS_PER_READ;
}

/* A round after a problem's last changes nothing, so no result depends on the number that are queued. */
static kiln_status run_rounds(kn_problem_batch *batch, uint32_t *rounds)
{
    double start = kn_now();
    for (uint32_t i = 0; i < *rounds; i++)
        KILN_TRY(kn_batch_queue_round(batch));
    KILN_TRY(kn_batch_read_states(batch));
    *rounds = rounds_within(batch, *rounds * seconds_per_read / fmax(kn_now() - start, 1e-6));
    kn_kernels_update_slices(&batch->solver->device.kernels);
    return KILN_OK;
}

static kiln_status advance(kn_problem_batch *batch, const kn_problem_list *list, int64_t *recorded_rounds,
                           uint32_t *rounds)
{
    for (uint32_t p = 0; p < batch->count; p++)
        if (batch->problems[p]->has_pending)
            return kn_batch_queue_pending(batch);
    return list->recorder ? run_recorded_round(batch, list, (*recorded_rounds)++) : run_rounds(batch, rounds);
}

static kiln_status solve_batch(kn_problem_batch *batch, const kn_problem_list *list, int64_t *recorded_rounds)
{
    kn_device_solver *solver = batch->solver;
    uint32_t rounds = rounds_within(batch, SLICES_PER_READ * (double)batch->device->kernels.slice_products /
                                               kn_batch_round_cost(batch));
    for (bool is_running = true; is_running;) {
        KILN_TRY(advance(batch, list, recorded_rounds, &rounds));
        double done = (double)(batch->problems - list->problems);
        is_running = false;
        for (uint32_t p = 0; p < batch->count; p++) {
            done += share_done(&batch->latest[p], solver->config.eps);
            is_running = is_running || batch->latest[p].status == SVM_RUNNING;
        }
        KILN_TRY(kn_progress_report(list->progress, done / (double)list->count));
        if (is_running)
            KILN_TRY(kn_kernel_cache_grow(&solver->cache, solver->config.working_set_size));
    }
    return kn_batch_read_solutions(batch);
}

kiln_status kn_device_solve(kn_device_solver *solver, kiln_queue *queue, const kn_problem_list *list)
{
    KILN_TRY(kn_device_solver_load(solver, queue, list->set, list->params));
    kiln_status status = KILN_OK;
    int64_t recorded_rounds = 0;
    for (size_t solved = 0; solved < list->count && status == KILN_OK;) {
        kn_problem_batch batch = {0};
        status = begin_batch_that_fits(solver, &batch, list->problems + solved,
                                       (uint32_t)KN_MIN(list->count - solved, UINT32_MAX));
        if (status == KILN_OK)
            status = solve_batch(&batch, list, &recorded_rounds);
        solved += batch.count;
        kn_batch_release(&batch);
    }
    return status;
}
