#include "svm/engine.h"

#include "svm/solution.h"

#include <float.h>

enum {
    LEAST_SET = 16,
    CPU_CACHED_SET = 128, /* every member costs a line */
    STEPS_PER_MEMBER = 32,
    TURNS_PER_STEP = 32,
    /* A wave ends at any of these, unless it has just one problem. */
    MAX_WAVE_PROBLEMS = 1024,
    MAX_WAVE_SUMS = 1 << 21,
    MAX_WAVE_TILE_BYTES = 256 << 20
};

static uint32_t tune(const char *name, uint32_t value)
{
    return getenv(name) ? (uint32_t)atoi(getenv(name)) : value;
}

static kiln_status load_points(kn_engine *engine, const kn_training_set *set, const kiln_svm_params *params)
{
    const kn_svm_device *device = &engine->device;
    kn_frame *frame = &engine->frame;
    kn_points *points = &engine->points;
    const kn_svm_kernel kernel = {params->kernel, params->degree, params->gamma, params->coef0};
    KN_TRY(kn_frame_fit(frame, &set->survey, &set->data, kernel, &device->kernels, false));
    KN_TRY(kn_points_load(points, device, frame, &set->data, set->rows, set->point_count));
    kn_frame_settle(frame, points->greatest_norm, 1);
    if (points->greatest_norm > frame->greatest_norm)
        return kn_frame_refuse(frame, points->longest_row);
    engine->lines = (kn_lines){.device = device, .rows = points, .columns = points, .function = frame->function};
    return kn_points_measure(points, device, frame->function, NULL);
}

static kiln_status make_blocks(kn_engine *engine, const kn_training_set *set)
{
    engine->block_count = set->classes.count;
    KN_TRY(KN_NEW(engine->blocks, engine->block_count));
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
    return products > SVM_FEW_FEATURES;
}

static uint32_t choose_set_size(const kn_engine *engine)
{
    const kn_svm_device *device = &engine->device;
    uint32_t widest = 0;
    for (uint32_t b = 0; b < engine->block_count; b++)
        widest = KN_MAX(widest, engine->blocks[b].width);
    uint64_t tile_room = kiln_context_device(device->context)->max_buffer_bytes / sizeof(float) /
                         (device->kernels.gpu ? 1 : device->kernels.compute_units);
    uint32_t size = device->kernels.gpu ? SVM_GPU_MAX_SET : engine->has_cache ? CPU_CACHED_SET : SVM_CPU_MAX_SET;
    size = tune("SET", size);
    while (size > LEAST_SET && (size / 4 >= widest || (uint64_t)size * size > tile_room ||
                                (engine->has_cache && kn_line_cache_room(&engine->cache, size) == 0)))
        size /= 2;
    return size;
}

static svm_rules choose_rules(const kn_engine *engine, const kiln_svm_params *params)
{
    uint32_t size = choose_set_size(engine);
    uint32_t loop_cap = engine->device.kernels.loop_cap;
    return (svm_rules){.eps = (float)KN_MIN(KN_MAX(params->eps, (double)FLT_MIN), (double)FLT_MAX),
                       .separate = kn_has_separate_sides(params->type),
                       .max_steps = loop_cap ? loop_cap / TURNS_PER_STEP : tune("STEPS", STEPS_PER_MEMBER) * size,
                       .set_size = size,
                       .whole_size = KN_MIN(tune("WHOLE", size), size),
                       .least_fresh = KN_MIN(size / 2, tune("LEAST", engine->has_cache ? 32 : 256)),
                       .most_fresh = KN_MIN(size / 2, tune("MOST", size / 2)),
                       .only_violators = tune("VIOL", engine->has_cache)};
}

kiln_status kn_engine_init(kn_engine *engine, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params)
{
    *engine = (kn_engine){0};
    const kn_svm_device *device = &engine->device;
    KN_TRY(kn_svm_device_init(&engine->device, queue, params->precision));
    KN_TRY(load_points(engine, set, params));
    KN_TRY(make_blocks(engine, set));
    engine->has_cache = wants_cache(engine, set);
    if (engine->has_cache)
        KN_TRY(kn_line_cache_init(&engine->cache, &engine->lines, engine->blocks, engine->block_count,
                                  params->cache_bytes, LEAST_SET));
    engine->rules = choose_rules(engine, params);
    /* Selection goes through every variable. */
    KN_TRY(kn_check_turns(&device->kernels, "svm", 8 * (uint64_t)set->point_count / device->kernels.group));
    uint64_t strips = engine->has_cache ? 1 : kn_divide_up(engine->rules.set_size, device->strip_columns);
    return kn_lines_reserve_workspace(&engine->lines, strips);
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
    uint64_t most = KN_MIN(MAX_WAVE_PROBLEMS, room / sizeof(svm_term) / engine->rules.set_size);
    if (engine->device.kernels.gpu)
        most = KN_MIN(most, KN_MIN(room, MAX_WAVE_TILE_BYTES) / tile_bytes(engine));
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

/* The cores then end together. */
static int larger_first(const void *a, const void *b)
{
    uint32_t sizes[] = {kn_variable_count(*(kn_problem *const *)a), kn_variable_count(*(kn_problem *const *)b)};
    return (sizes[0] < sizes[1]) - (sizes[0] > sizes[1]);
}

kiln_status kn_engine_admit(kn_engine *engine, kn_problem **problems, uint32_t *count)
{
    const kn_svm_device *device = &engine->device;
    uint32_t set_size = engine->rules.set_size;
    *count = take_users(engine, problems, *count);
    qsort(problems, *count, sizeof(kn_problem *), larger_first);
    uint32_t sums = 0;
    uint32_t most_users = 0;
    for (uint32_t p = 0; p < *count; p++) {
        for (unsigned side = 0; side < kn_block_count(problems[p]); side++) {
            uint32_t b = problems[p]->sides[side].block;
            kn_lines_plan_sums(&engine->lines, b, engine->blocks[b].width, p, sums);
            sums += engine->blocks[b].pitch;
            most_users = KN_MAX(most_users, engine->blocks[b].user_count);
        }
    }
    if (engine->has_cache)
        KN_TRY(kn_line_cache_plan(&engine->cache, problems, *count, set_size));
    KN_TRY(kn_svm_upload(device, &engine->lines.blocks, engine->blocks, engine->block_count, sizeof(svm_block)));
    uint64_t tiles = device->kernels.gpu ? *count : KN_MIN(*count, engine->lines.workers);
    KN_TRY(kn_svm_grow(device, &engine->tiles, tiles * tile_bytes(engine)));
    return kn_lines_commit_plan(&engine->lines, KN_MIN((uint64_t)most_users * set_size, engine->points.count),
                                set_size);
}
