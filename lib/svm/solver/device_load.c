/* Putting a training set on a device, and choosing how it is solved there. */
#include "svm/solver/device_load.h"

#include <float.h>
#include <math.h>

enum {
    CPU_STEPS_PER_VARIABLE = 32,
    /* A round's steps are one launch, which must be short on a slow GPU. */
    GPU_STEPS_PER_VARIABLE = 4,
    LOOP_ITERATIONS_PER_STEP = 32,
    MAX_BATCH_PROBLEMS = 1024,
    /* Up to this many points in a block, a GPU's largest working set would compute much and spare few rounds. */
    SMALL_BLOCK = 1024,
    SMALL_GPU_WORKING_SET = 512,
    /* Computing the tile first pays if a kernel row is longer than this many working sets. */
    LONG_ROW_SETS = 8,
    /* A work-item of the selection scans about this many variables, and a stripe has at most this many work-items. */
    VARIABLES_PER_SCANNER = 8,
    SCANNERS_PER_STRIPE = 64
};

/* While the greatest squared norm is within this factor of 1, a power of two changes no rounding that matters. */
static const double moderate_norm = 0x1p30;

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

/* Where the betas add up to zero, moving the origin adds only a constant to a linear kernel's sums. */
static bool may_shift(const kiln_svm_params *params)
{
    return params->kernel == KILN_SVM_LINEAR && params->type != KILN_SVM_ONE_CLASS;
}

static kn_point_source source_of(const kn_training_set *set, const kiln_svm_params *params)
{
    return (kn_point_source){&set->stats, &set->data,       kn_kernel_of(params),
                             set->rows,   set->point_count, may_shift(params)};
}

/* Sets the kernel function. It makes up for points that were loaded with another scale than the transform's. */
static kiln_status set_function(kn_device_solver *solver, const kn_training_set *set, const kiln_svm_params *params)
{
    kn_transform *transform = &solver->transform;
    kn_points *points = &solver->points;
    kn_transform_complete(transform, points->greatest_norm, 1);
    if (points->greatest_norm > transform->greatest_norm)
        return kn_transform_refuse(transform, &set->data, points->longest_row);
    solver->float_error = kn_points_error(points, transform, points->greatest_norm);
    solver->float_error.is_shifted = may_shift(params) && transform->centred_count > 0;
    svm_function function = transform->function;
    function.gamma *= (float)solver->norm_factor;
    function.zero_distance /= (float)solver->norm_factor;
    function.unit = unit_of(solver);
    solver->matrix.function = solver->tile_matrix.function = function;
    solver->gamma = params->gamma;
    return kn_points_compute_norms(points, &solver->device, function, NULL);
}

static kiln_status load_points(kn_device_solver *solver, const kn_training_set *set, const kiln_svm_params *params)
{
    const kn_svm_device *device = &solver->device;
    kn_points *points = &solver->points;
    const kn_point_source source = source_of(set, params);
    KILN_TRY(kn_points_fit_and_load(points, &solver->transform, &solver->is_compact, device, &source));
    solver->norm_factor = 1;
    solver->matrix = (kn_kernel_matrix){device, points, points, .is_square = false};
    solver->tile_matrix = (kn_kernel_matrix){device, points, points, .is_square = true};
    return set_function(solver, set, params);
}

static kiln_status make_blocks(kn_device_solver *solver, const kn_training_set *set)
{
    solver->block_count = set->classes.count;
    KILN_TRY(KN_NEW(solver->blocks, solver->block_count));
    for (uint32_t b = 0; b < solver->block_count; b++) {
        uint32_t width = set->starts[b + 1] - set->starts[b];
        solver->blocks[b] = (svm_block){
            .first = set->starts[b], .width = width, .pitch = (uint32_t)kn_round_up(width, solver->device.pitch_unit)};
        solver->widest_block = KN_MAX(solver->widest_block, width);
    }
    return KILN_OK;
}

/* Where a value costs about as much to compute as to fetch from memory, a cache only costs memory. */
static bool wants_cache(const kn_device_solver *solver, const kn_training_set *set)
{
    const svm_function *function = &solver->matrix.function;
    if (solver->device.kernels.gpu)
        return function->layout != SVM_DENSE || function->depth > SVM_GPU_FEW_FEATURES;
    if (function->layout == SVM_PRECOMPUTED || function->layout == SVM_SPARSE_WIDE)
        return true;
    uint64_t products = function->layout == SVM_DENSE ? function->depth : set->stats.nonzeros / set->row_count;
    return products / (function->unit != 0 ? 4 : 1) > SVM_FEW_FEATURES;
}

/* Gives the working set that suits the cost of a kernel value, if there is memory for it. */
static svm_solver_config usual_config(const kn_device_solver *solver)
{
    if (solver->device.kernels.gpu) {
        uint32_t most = SVM_GPU_MAX_WORKING_SET(solver->device.kernels.group);
        return (svm_solver_config){.working_set_size =
                                       solver->widest_block > SMALL_BLOCK ? most : KN_MIN(most, SMALL_GPU_WORKING_SET)};
    }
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
    /* Without a cache, its bytes can go to the tiles. */
    uint64_t bytes = KN_MIN(KN_MAX(solver->has_cache ? 0 : cache_bytes, KN_TILE_BYTES),
                            kiln_context_device(device->context)->max_buffer_bytes);
    uint64_t tile_floats = bytes / sizeof(float) / (device->kernels.gpu ? 1 : device->kernels.compute_units);
    while (size > KN_LEAST_WORKING_SET && (size / 4 >= solver->widest_block || (uint64_t)size * size > tile_floats ||
                                           (solver->has_cache && kn_kernel_cache_capacity(&solver->cache, size) == 0)))
        size /= 2;
    return size;
}

/* The number decides which of two equal violators is taken, so it depends only on the training set and the group. */
static uint32_t scanners_for(const kn_device_solver *solver)
{
    uint32_t stripes = solver->config.working_set_size / 4;
    uint64_t wanted = kn_divide_up(2 * (uint64_t)solver->widest_block, VARIABLES_PER_SCANNER);
    wanted = KN_MIN(KN_MAX(wanted, 1), (uint64_t)SCANNERS_PER_STRIPE * stripes);
    return (uint32_t)kn_round_up(wanted, KN_MAX(stripes, solver->device.kernels.group));
}

void kn_device_solver_limit_working_set(kn_device_solver *solver, uint32_t size)
{
    const kn_kernels *kernels = &solver->device.kernels;
    svm_solver_config *config = &solver->config;
    config->working_set_size = size;
    config->min_new = KN_MIN(config->min_new, size / 2);
    config->max_new = KN_MIN(config->max_new, size / 2);
    config->max_steps =
        kernels->gpu ? GPU_STEPS_PER_VARIABLE * KN_MAX(size, SMALL_GPU_WORKING_SET) : CPU_STEPS_PER_VARIABLE * size;
    if (kernels->loop_cap)
        config->max_steps = KN_MIN(config->max_steps, kernels->loop_cap / LOOP_ITERATIONS_PER_STEP);
    uint64_t row_length = KN_MIN(2 * (uint64_t)solver->widest_block, solver->points.count);
    solver->computes_tiles = kernels->gpu && (!solver->has_cache || row_length > (uint64_t)LONG_ROW_SETS * size);
    solver->scanners = scanners_for(solver);
}

static void choose_config(kn_device_solver *solver, const kiln_svm_params *params)
{
    solver->config = usual_config(solver);
    solver->config.eps = (float)KN_MIN(KN_MAX(params->tolerance, (double)FLT_MIN), (double)FLT_MAX);
    solver->config.separate_sides = kn_has_separate_sides(params->type);
    kn_device_solver_limit_working_set(
        solver, affordable_working_set(solver, solver->config.working_set_size, params->cache_bytes));
}

void kn_device_solver_unload(kn_device_solver *solver)
{
    kiln_buffer_destroy(&solver->tiles);
    kn_kernel_cache_release(&solver->cache);
    kn_kernel_matrix_release(&solver->matrix);
    kn_kernel_matrix_release(&solver->tile_matrix);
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
    solver->most_problems = MAX_BATCH_PROBLEMS;
    KILN_TRY(kn_svm_device_init(&solver->device, queue, params->precision, NULL));
    KILN_TRY(load_points(solver, set, params));
    KILN_TRY(make_blocks(solver, set));
    solver->has_cache = wants_cache(solver, set);
    if (solver->has_cache)
        KILN_TRY(kn_kernel_cache_init(&solver->cache, &solver->matrix, solver->blocks, solver->block_count,
                                      params->cache_bytes, KN_LEAST_WORKING_SET));
    choose_config(solver, params);
    /* The selection of a working set goes through every variable. */
    return kn_check_iterations(&solver->device.kernels, "svm", 8 * (uint64_t)set->point_count / solver->scanners);
}

static bool is_moderate(double norm)
{
    return norm > 1 / moderate_norm && norm < moderate_norm;
}

/* Tells whether the loaded points would serve another transform of the same rows, whose squared norms are `factor`
 * times those of the solver's. Two scales differ by a power of two, so the kernel values are then the same to the bit.
 */
static bool can_keep_points(const kn_device_solver *solver, const kn_transform *other, double factor)
{
    const kn_transform *own = &solver->transform;
    double norm = solver->points.greatest_norm;
    return is_moderate(norm / solver->norm_factor) && is_moderate(norm * factor) &&
           own->function.layout == other->function.layout && own->centred_count == other->centred_count &&
           (own->centred_count == 0 ||
            memcmp(own->centred, other->centred, own->centred_count * sizeof(uint32_t)) == 0);
}

/* Keeps the points and the cache's memory for another gamma, or else loads the set again. */
static kiln_status change_gamma(kn_device_solver *solver, const kn_training_set *set, const kiln_svm_params *params)
{
    kn_transform other;
    const kn_point_source source = source_of(set, params);
    kiln_status status = kn_points_fit(&other, solver->is_compact, &solver->device, &source);
    double ratio = solver->transform.scale > 0 ? other.scale / solver->transform.scale : 0;
    if (status != KILN_OK || !can_keep_points(solver, &other, ratio * ratio)) {
        kn_transform_release(&other);
        return status == KILN_OK ? load(solver, solver->device.kernels.queue, set, params) : status;
    }
    other.is_whole = solver->transform.is_whole;
    kn_transform_release(&solver->transform);
    solver->transform = other;
    solver->norm_factor *= ratio * ratio;
    solver->points.greatest_norm *= ratio * ratio;
    solver->points.median_norm *= ratio * ratio;
    KILN_TRY(kn_kernel_cache_clear(&solver->cache));
    return set_function(solver, set, params);
}

kiln_status kn_device_solver_load(kn_device_solver *solver, kiln_queue *queue, const kn_training_set *set,
                                  const kiln_svm_params *params)
{
    if (solver->is_loaded && solver->gamma == params->gamma)
        return KILN_OK;
    bool may_keep = solver->is_loaded && solver->device.kernels.gpu;
    kiln_status status = may_keep ? change_gamma(solver, set, params) : load(solver, queue, set, params);
    solver->is_loaded = status == KILN_OK;
    return status;
}
