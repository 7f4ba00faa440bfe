#include "svm/solver/engine.h"

#include "svm/kernel/centre.h"
#include "svm/solver/solution.h"

#include <float.h>
#include <math.h>

enum {
    LEAST_SET = 16,
    STEPS_PER_MEMBER = 32,
    TURNS_PER_STEP = 32,
    /* A wave ends at any of these, unless it has just one problem. */
    MAX_WAVE_PROBLEMS = 1024,
    MAX_WAVE_SUMS = 1 << 21,
    MAX_TILE_BYTES = 256 << 20
};

/* Only the multiples of a power of two are the same whether they are counted or summed. */
static float unit_of(const kn_engine *engine)
{
    const kn_points *points = &engine->points;
    int exponent = 0;
    float square = points->only_value * points->only_value;
    bool counts = !engine->device.kernels.gpu && engine->frame.function.layout == SVM_NARROW &&
                  points->longest <= UINT8_MAX && isnormal(square) &&
                  fabsf(frexpf(points->only_value, &exponent)) == 0.5f;
    return counts ? square : 0;
}

static kiln_status load_points(kn_engine *engine, const kn_training_set *set, const kiln_svm_params *params)
{
    const kn_svm_device *device = &engine->device;
    kn_frame *frame = &engine->frame;
    kn_points *points = &engine->points;
    /* Where the betas add up to zero, moving the origin adds only a constant to a linear kernel's sums. */
    bool shifts = params->kernel == KILN_SVM_LINEAR && params->type != KILN_SVM_ONE_CLASS;
    KILN_TRY(kn_frame_fit(frame, &set->survey, &set->data, kn_kernel_of(params), &device->kernels, set->rows,
                          set->point_count));
    if (shifts)
        KILN_TRY(kn_find_centre(frame, &set->data, set->rows, set->point_count, false));
    KILN_TRY(kn_points_load(points, device, frame, &set->data, set->rows, set->point_count));
    kn_frame_settle(frame, points->greatest_norm, 1);
    if (points->greatest_norm > frame->greatest_norm)
        return kn_frame_refuse(frame, &set->data, points->longest_row);
    engine->float_error = kn_points_error(points, frame, points->greatest_norm);
    engine->float_error.is_shifted = shifts && frame->centred_count > 0;
    frame->function.unit = unit_of(engine);
    engine->lines = (kn_lines){.device = device, .rows = points, .columns = points, .function = frame->function};
    return kn_points_measure(points, device, frame->function, NULL);
}

static kiln_status make_blocks(kn_engine *engine, const kn_training_set *set)
{
    engine->block_count = set->classes.count;
    KILN_TRY(KN_NEW(engine->blocks, engine->block_count));
    for (uint32_t b = 0; b < engine->block_count; b++) {
        uint32_t width = set->starts[b + 1] - set->starts[b];
        engine->blocks[b] = (svm_block){
            .first = set->starts[b], .width = width, .pitch = (uint32_t)kn_round_up(width, engine->device.pitch_unit)};
    }
    return KILN_OK;
}

/* Where a value costs about as much to compute as to fetch from memory, a CPU does better without a cache. */
static bool wants_cache(const kn_engine *engine, const kn_training_set *set)
{
    const svm_function *function = &engine->frame.function;
    if (engine->device.kernels.gpu || function->layout == SVM_LOOKUP || function->layout == SVM_WIDE)
        return true;
    uint64_t products = function->layout == SVM_DENSE ? function->depth : set->survey.nonzeros / set->row_count;
    return products / (function->unit != 0 ? 4 : 1) > SVM_FEW_FEATURES;
}

/* The working sets that suit the way values are got, if there is room for them. */
static svm_rules usual_rules(const kn_engine *engine)
{
    if (engine->device.kernels.gpu)
        return (svm_rules){.set_size = SVM_GPU_MAX_SET};
    /* A member that does not move costs next to nothing, and may spare a round. */
    if (!engine->has_cache)
        return (svm_rules){.set_size = SVM_CPU_MAX_SET, .least_fresh = 512, .most_fresh = 1024};
    /* A round that needs any line goes through all of the wide points, so it takes in many. */
    if (engine->frame.function.layout == SVM_WIDE)
        return (svm_rules){.set_size = 1024, .least_fresh = 64, .most_fresh = 512, .only_violators = true};
    /* Every member costs a line. */
    return (svm_rules){.set_size = 512, .least_fresh = 32, .most_fresh = 128, .only_violators = true};
}

static uint32_t affordable_set(const kn_engine *engine, uint32_t size, uint64_t cache_bytes)
{
    const kn_svm_device *device = &engine->device;
    uint32_t widest = 0;
    for (uint32_t b = 0; b < engine->block_count; b++)
        widest = KN_MAX(widest, engine->blocks[b].width);
    /* Without a cache, its bytes can go to the tiles. */
    uint64_t bytes = KN_MIN(KN_MAX(engine->has_cache ? 0 : cache_bytes, MAX_TILE_BYTES),
                            kiln_context_device(device->context)->max_buffer_bytes);
    uint64_t tile_room = bytes / sizeof(float) / (device->kernels.gpu ? 1 : device->kernels.compute_units);
    while (size > LEAST_SET && (size / 4 >= widest || (uint64_t)size * size > tile_room ||
                                (engine->has_cache && kn_line_cache_room(&engine->cache, size) == 0)))
        size /= 2;
    return size;
}

static void limit_set(svm_rules *rules, uint32_t size, const kn_kernels *kernels)
{
    rules->set_size = size;
    rules->least_fresh = KN_MIN(rules->least_fresh, size / 2);
    rules->most_fresh = KN_MIN(rules->most_fresh, size / 2);
    rules->max_steps = kernels->loop_cap ? kernels->loop_cap / TURNS_PER_STEP : STEPS_PER_MEMBER * size;
}

static svm_rules choose_rules(const kn_engine *engine, const kiln_svm_params *params)
{
    svm_rules rules = usual_rules(engine);
    limit_set(&rules, affordable_set(engine, rules.set_size, params->cache_bytes), &engine->device.kernels);
    rules.eps = (float)KN_MIN(KN_MAX(params->tolerance, (double)FLT_MIN), (double)FLT_MAX);
    rules.separate = kn_has_separate_sides(params->type);
    return rules;
}

kiln_status kn_engine_init(kn_engine *engine, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params)
{
    *engine = (kn_engine){.most_problems = MAX_WAVE_PROBLEMS};
    const kn_svm_device *device = &engine->device;
    KILN_TRY(kn_svm_device_init(&engine->device, queue, params->precision));
    KILN_TRY(load_points(engine, set, params));
    KILN_TRY(make_blocks(engine, set));
    engine->has_cache = wants_cache(engine, set);
    if (engine->has_cache)
        kn_line_cache_init(&engine->cache, &engine->lines, engine->blocks, engine->block_count, params->cache_bytes,
                           LEAST_SET);
    engine->rules = choose_rules(engine, params);
    /* Selection goes through every variable. */
    return kn_check_iterations(&device->kernels, "svm", 8 * (uint64_t)set->point_count / device->kernels.group);
}

void kn_engine_release(kn_engine *engine)
{
    kiln_buffer_destroy(&engine->tiles);
    kn_line_cache_release(&engine->cache);
    kn_lines_release(&engine->lines);
    kn_points_release(&engine->points);
    kn_frame_release(&engine->frame);
    kn_svm_device_release(&engine->device);
    free(engine->blocks);
    *engine = (kn_engine){0};
}

static uint64_t tile_bytes(const kn_engine *engine)
{
    uint64_t size = engine->rules.set_size;
    return size * KN_MAX(size, engine->device.kernels.gpu ? 1 : engine->device.strip_columns) * sizeof(float);
}

/* Counts each block's users, and gives how many problems those are. */
static uint32_t take_users(kn_engine *engine, kn_problem *const *problems, uint32_t count)
{
    uint64_t room = kiln_context_device(engine->device.context)->max_buffer_bytes;
    uint64_t most = KN_MIN(engine->most_problems, room / sizeof(svm_term) / engine->rules.set_size);
    if (engine->device.kernels.gpu)
        most = KN_MIN(most, KN_MIN(room, MAX_TILE_BYTES) / tile_bytes(engine));
    uint32_t most_users = engine->has_cache ? kn_line_cache_room(&engine->cache, engine->rules.set_size) : UINT32_MAX;
    for (uint32_t b = 0; b < engine->block_count; b++)
        engine->blocks[b].user_count = 0;
    uint64_t sums = 0;
    for (uint32_t p = 0; p < count; p++) {
        svm_block *blocks[] = {&engine->blocks[problems[p]->sides[0].block],
                               &engine->blocks[problems[p]->sides[1].block]};
        sums += (uint64_t)blocks[0]->pitch + blocks[1]->pitch;
        if (p > 0 && (p >= most || sums > KN_MIN(MAX_WAVE_SUMS, room / sizeof(svm_variable)) ||
                      KN_MAX(blocks[0]->user_count, blocks[1]->user_count) >= most_users))
            return p;
        for (unsigned side = 0; side < kn_block_count(problems[p]); side++)
            blocks[side]->user_count++;
    }
    return count;
}

static int compare_sizes(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static uint64_t blocks_of(const kn_problem *problem)
{
    return (uint64_t)problem->sides[0].block << 32 | problem->sides[1].block;
}

/* The cores then end together. The folds of a pair stay neighbours. */
static int larger_first(const void *a, const void *b)
{
    const kn_problem *one = *(kn_problem *const *)a;
    const kn_problem *other = *(kn_problem *const *)b;
    int order = compare_sizes(kn_variable_count(other), kn_variable_count(one));
    return order ? order : compare_sizes(blocks_of(one), blocks_of(other));
}

static void plan_sums(kn_engine *engine, kn_problem *const *problems, uint32_t count)
{
    uint32_t most_folds = engine->has_cache ? 1 : SVM_CPU_FOLDS;
    for (svm_piece piece = {0}; piece.list < count; piece.list += piece.folds) {
        const kn_problem *problem = problems[piece.list];
        piece.folds = 1;
        while (piece.folds < KN_MIN(most_folds, count - piece.list) &&
               blocks_of(problems[piece.list + piece.folds]) == blocks_of(problem))
            piece.folds++;
        piece.fold_pitch = 0;
        for (unsigned side = 0; side < kn_block_count(problem); side++)
            piece.fold_pitch += engine->blocks[problem->sides[side].block].pitch;
        for (unsigned side = 0; side < kn_block_count(problem); side++) {
            piece.block = problem->sides[side].block;
            kn_lines_plan_sums(&engine->lines, piece, engine->blocks[piece.block].width);
            piece.sums += engine->blocks[piece.block].pitch;
        }
        piece.sums += (piece.folds - 1) * piece.fold_pitch;
    }
}

kiln_status kn_engine_admit(kn_engine *engine, kn_problem **problems, uint32_t *count)
{
    const kn_svm_device *device = &engine->device;
    uint32_t set_size = engine->rules.set_size;
    uint64_t strips = engine->has_cache ? 1 : kn_divide_up(set_size, device->strip_columns);
    KILN_TRY(kn_lines_reserve_workspace(&engine->lines, strips));
    if (engine->has_cache)
        KILN_TRY(kn_line_cache_reserve(&engine->cache));
    *count = take_users(engine, problems, *count);
    qsort(problems, *count, sizeof(kn_problem *), larger_first);
    plan_sums(engine, problems, *count);
    uint32_t most_users = 0;
    for (uint32_t b = 0; b < engine->block_count; b++)
        most_users = KN_MAX(most_users, engine->blocks[b].user_count);
    if (engine->has_cache)
        KILN_TRY(kn_line_cache_plan(&engine->cache, problems, *count, set_size));
    KILN_TRY(kn_svm_upload(device, &engine->lines.blocks, engine->blocks, engine->block_count, sizeof(svm_block)));
    uint64_t tiles = device->kernels.gpu ? *count : KN_MIN(*count, engine->lines.workers);
    KILN_TRY(kn_svm_grow(device, &engine->tiles, tiles * tile_bytes(engine)));
    return kn_lines_commit_plan(&engine->lines, KN_MIN((uint64_t)most_users * set_size, engine->points.count),
                                set_size);
}

/* The working set comes last, since its size alone decides the last bits of a solution. */
bool kn_engine_economize(kn_engine *engine, uint32_t problems)
{
    problems = KN_MIN(problems, engine->most_problems);
    uint32_t set_size = engine->rules.set_size;
    bool has_spare_slots = engine->cache.slot_count > set_size;
    if (!has_spare_slots && problems == 1) {
        if (set_size == LEAST_SET)
            return false;
        set_size /= 2;
        limit_set(&engine->rules, set_size, &engine->device.kernels);
    }
    /* If the cache itself did not fit, the problems have not been tried yet. */
    if (!has_spare_slots || engine->lines.pool)
        engine->most_problems = KN_MAX(problems / 2, 1);
    uint32_t slots = engine->cache.slot_count;
    if (engine->has_cache)
        kn_line_cache_resize(&engine->cache, KN_MAX(slots / 2, KN_MIN(slots, set_size)));
    kiln_buffer_destroy(&engine->tiles);
    kn_lines_forget_plan(&engine->lines);
    return true;
}
