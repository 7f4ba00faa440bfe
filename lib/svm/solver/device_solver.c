#include "svm/solver/device_solver.h"

#include "svm/solver/batch.h"

#include <float.h>
#include <math.h>

enum {
    LEAST_WORKING_SET = 16,
    STEPS_PER_VARIABLE = 32,
    LOOP_ITERATIONS_PER_STEP = 32,
    /* A batch ends at any of these limits, unless it has just one problem. */
    MAX_BATCH_PROBLEMS = 1024,
    MAX_BATCH_SUMS = 1 << 21,
    MAX_TILE_BYTES = 256 << 20,
    /* Each read-back idles the device, while a round after the last costs only its empty launches. */
    CPU_ROUNDS_PER_READ = 3,
    GPU_ROUNDS_PER_READ = 8
};

/* Loading the training set */

/* Gives svm_function's `unit`. Only the multiples of a power of two are the same whether counted or summed. */
static float unit_of(const kn_device_solver *solver)
{
    const kn_points *points = &solver->points;
    int exponent = 0;
    float square = points->only_value * points->only_value;
    bool counts = !solver->device.kernels.gpu && solver->transform.function.layout == SVM_SPARSE_NARROW &&
                  points->longest <= UINT8_MAX && isnormal(square) &&
                  fabsf(frexpf(points->only_value, &exponent)) == 0.5f;
    return counts ? square : 0;
}

static kiln_status load_points(kn_device_solver *solver, const kn_training_set *set, const kiln_svm_params *params)
{
    const kn_svm_device *device = &solver->device;
    kn_transform *transform = &solver->transform;
    kn_points *points = &solver->points;
    /* Where the betas add up to zero, moving the origin adds only a constant to a linear kernel's sums. */
    bool shifts = params->kernel == KILN_SVM_LINEAR && params->type != KILN_SVM_ONE_CLASS;
    KILN_TRY(kn_transform_fit(transform, &set->stats, &set->data, kn_kernel_of(params), &device->kernels, set->rows,
                              set->point_count));
    if (shifts)
        KILN_TRY(kn_transform_find_centre(transform, &set->data, set->rows, set->point_count, false));
    KILN_TRY(kn_points_load(points, device, transform, &set->data, set->rows, set->point_count));
    kn_transform_complete(transform, points->greatest_norm, 1);
    if (points->greatest_norm > transform->greatest_norm)
        return kn_transform_refuse(transform, &set->data, points->longest_row);
    solver->float_error = kn_points_error(points, transform, points->greatest_norm);
    solver->float_error.is_shifted = shifts && transform->centred_count > 0;
    solver->matrix = (kn_kernel_matrix){device, points, points, .function = transform->function};
    solver->matrix.function.unit = unit_of(solver);
    return kn_points_compute_norms(points, device, solver->matrix.function, NULL);
}

static kiln_status make_blocks(kn_device_solver *solver, const kn_training_set *set)
{
    solver->block_count = set->classes.count;
    KILN_TRY(KN_NEW(solver->blocks, solver->block_count));
    for (uint32_t b = 0; b < solver->block_count; b++) {
        uint32_t width = set->starts[b + 1] - set->starts[b];
        solver->blocks[b] = (svm_block){
            .first = set->starts[b], .width = width, .pitch = (uint32_t)kn_round_up(width, solver->device.pitch_unit)};
    }
    return KILN_OK;
}

/* Where a value costs about as much to compute as to fetch from memory, a CPU does better without a cache. */
static bool wants_cache(const kn_device_solver *solver, const kn_training_set *set)
{
    const svm_function *function = &solver->matrix.function;
    if (solver->device.kernels.gpu || function->layout == SVM_PRECOMPUTED || function->layout == SVM_SPARSE_WIDE)
        return true;
    uint64_t products = function->layout == SVM_DENSE ? function->depth : set->stats.nonzeros / set->row_count;
    return products / (function->unit != 0 ? 4 : 1) > SVM_FEW_FEATURES;
}

/* Gives the working set that suits the cost of a kernel value, if there is memory for it. */
static svm_solver_config usual_config(const kn_device_solver *solver)
{
    if (solver->device.kernels.gpu)
        return (svm_solver_config){.working_set_size = SVM_GPU_MAX_WORKING_SET};
    /* A variable that does not move costs next to nothing, and may spare a round. */
    if (!solver->has_cache)
        return (svm_solver_config){.working_set_size = SVM_CPU_MAX_WORKING_SET, .min_new = 512, .max_new = 1024};
    /* A round that needs any kernel row goes through all of the wide points, so it takes in many variables. */
    if (solver->matrix.function.layout == SVM_SPARSE_WIDE)
        return (svm_solver_config){.working_set_size = 1024, .min_new = 64, .max_new = 512, .only_violators = true};
    /* Every variable costs a kernel row. */
    return (svm_solver_config){.working_set_size = 512, .min_new = 32, .max_new = 128, .only_violators = true};
}

static uint32_t affordable_working_set(const kn_device_solver *solver, uint32_t size, uint64_t cache_bytes)
{
    const kn_svm_device *device = &solver->device;
    uint32_t widest = 0;
    for (uint32_t b = 0; b < solver->block_count; b++)
        widest = KN_MAX(widest, solver->blocks[b].width);
    /* Without a cache, its bytes can go to the tiles. */
    uint64_t bytes = KN_MIN(KN_MAX(solver->has_cache ? 0 : cache_bytes, MAX_TILE_BYTES),
                            kiln_context_device(device->context)->max_buffer_bytes);
    uint64_t tile_floats = bytes / sizeof(float) / (device->kernels.gpu ? 1 : device->kernels.compute_units);
    while (size > LEAST_WORKING_SET && (size / 4 >= widest || (uint64_t)size * size > tile_floats ||
                                        (solver->has_cache && kn_kernel_cache_capacity(&solver->cache, size) == 0)))
        size /= 2;
    return size;
}

static void limit_working_set(svm_solver_config *config, uint32_t size, const kn_kernels *kernels)
{
    config->working_set_size = size;
    config->min_new = KN_MIN(config->min_new, size / 2);
    config->max_new = KN_MIN(config->max_new, size / 2);
    config->max_steps = kernels->loop_cap ? kernels->loop_cap / LOOP_ITERATIONS_PER_STEP : STEPS_PER_VARIABLE * size;
}

static svm_solver_config choose_config(const kn_device_solver *solver, const kiln_svm_params *params)
{
    svm_solver_config config = usual_config(solver);
    uint32_t size = affordable_working_set(solver, config.working_set_size, params->cache_bytes);
    limit_working_set(&config, size, &solver->device.kernels);
    config.eps = (float)KN_MIN(KN_MAX(params->tolerance, (double)FLT_MIN), (double)FLT_MAX);
    config.separate_sides = kn_has_separate_sides(params->type);
    return config;
}

void kn_device_solver_unload(kn_device_solver *solver)
{
    kiln_buffer_destroy(&solver->tiles);
    kn_kernel_cache_release(&solver->cache);
    kn_kernel_matrix_release(&solver->matrix);
    kn_points_release(&solver->points);
    kn_transform_release(&solver->transform);
    kn_svm_device_release(&solver->device);
    free(solver->blocks);
    *solver = (kn_device_solver){0};
}

static kiln_status load(kn_device_solver *solver, kiln_queue *queue, const kn_training_set *set,
                        const kiln_svm_params *params)
{
    kn_device_solver_unload(solver);
    solver->gamma = params->gamma;
    solver->most_problems = MAX_BATCH_PROBLEMS;
    KILN_TRY(kn_svm_device_init(&solver->device, queue, params->precision, NULL));
    KILN_TRY(load_points(solver, set, params));
    KILN_TRY(make_blocks(solver, set));
    solver->has_cache = wants_cache(solver, set);
    if (solver->has_cache)
        kn_kernel_cache_init(&solver->cache, &solver->matrix, solver->blocks, solver->block_count, params->cache_bytes,
                             LEAST_WORKING_SET);
    solver->config = choose_config(solver, params);
    /* The selection of a working set goes through every variable. */
    const kn_kernels *kernels = &solver->device.kernels;
    KILN_TRY(kn_check_iterations(kernels, "svm", 8 * (uint64_t)set->point_count / kernels->group));
    solver->is_loaded = true;
    return KILN_OK;
}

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
    uint64_t bytes = kiln_context_device(solver->device.context)->max_buffer_bytes;
    uint64_t most = KN_MIN(solver->most_problems, bytes / sizeof(svm_term) / size);
    if (solver->device.kernels.gpu)
        most = KN_MIN(most, KN_MIN(bytes, MAX_TILE_BYTES) / tile_bytes(solver));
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
    uint32_t most_folds = solver->has_cache ? 1 : SVM_CPU_FOLDS;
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

/* Begins a batch with as many of the problems as fit, and lowers `*count` to their number. */
static kiln_status begin_batch(kn_device_solver *solver, kn_problem_batch *batch, kn_problem **problems,
                               uint32_t *count)
{
    const kn_svm_device *device = &solver->device;
    uint32_t size = solver->config.working_set_size;
    KILN_TRY(kn_kernel_matrix_reserve_scratch(&solver->matrix,
                                              solver->has_cache ? 1 : kn_divide_up(size, device->strip_columns)));
    if (solver->has_cache)
        KILN_TRY(kn_kernel_cache_reserve(&solver->cache, solver->blocks));
    *count = admit_problems(solver, problems, *count);
    qsort(problems, *count, sizeof(kn_problem *), larger_first);
    plan_sums(solver, problems, *count);
    if (solver->has_cache)
        KILN_TRY(plan_cache(solver, problems, *count));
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
        if (size == LEAST_WORKING_SET)
            return false;
        size /= 2;
        limit_working_set(&solver->config, size, &solver->device.kernels);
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

static kiln_status advance(kn_problem_batch *batch, const kn_problem_list *list, int64_t *recorded_rounds)
{
    for (uint32_t p = 0; p < batch->count; p++)
        if (batch->problems[p]->has_pending)
            return kn_batch_queue_pending(batch);
    if (list->recorder)
        return run_recorded_round(batch, list, (*recorded_rounds)++);
    for (int i = 0; i < (batch->device->kernels.gpu ? GPU_ROUNDS_PER_READ : CPU_ROUNDS_PER_READ); i++)
        KILN_TRY(kn_batch_queue_round(batch));
    return kn_batch_read_states(batch);
}

static kiln_status solve_batch(kn_problem_batch *batch, const kn_problem_list *list, int64_t *recorded_rounds)
{
    for (bool is_running = true; is_running;) {
        KILN_TRY(advance(batch, list, recorded_rounds));
        double done = (double)(batch->problems - list->problems);
        is_running = false;
        for (uint32_t p = 0; p < batch->count; p++) {
            done += share_done(&batch->latest[p], batch->solver->config.eps);
            is_running = is_running || batch->latest[p].status == SVM_RUNNING;
        }
        KILN_TRY(kn_progress_report(list->progress, done / (double)list->count));
    }
    return kn_batch_read_solutions(batch);
}

kiln_status kn_device_solve(kn_device_solver *solver, kiln_queue *queue, const kn_problem_list *list)
{
    if (!solver->is_loaded || solver->gamma != list->params->gamma)
        KILN_TRY(load(solver, queue, list->set, list->params));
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
