/* Predicting a batch of samples that is on the device. */
#include "svm/predict/predictor.h"

enum {
    /* A batch may take this much memory. On a CPU its kernel rows then stay in the last-level cache until they are
     * added up. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 128 << 20,
    /* This many products and terms for each column of a strip take about as long as two launches. */
    SMALL_JOB = 1 << 14,
    SCRATCH_PER_CLASS = 3,
    ITERATIONS_PER_SWEEP = 3 /* A sweep of the coupling takes this many loop iterations for each two classes. */
};

uint32_t kn_widest_batch(const kiln_svm_predictor *predictor, uint64_t quads)
{
    const kn_svm_device *device = &predictor->device;
    uint64_t budget = KN_MIN((uint64_t)(device->kernels.gpu ? GPU_BATCH_BYTES : CPU_BATCH_BYTES),
                             kiln_context_device(device->context)->max_buffer_bytes);
    uint64_t own_bytes = (1 + quads) * KN_QUAD_BYTES;
    uint64_t width = budget / (own_bytes + sizeof(wide) * predictor->pair_count +
                               sizeof(float) * (predictor->vectors.count + SCRATCH_PER_CLASS * predictor->classes));
    uint32_t unit = width >= device->strip_columns ? device->strip_columns : device->pitch_unit;
    width = KN_MIN(KN_MAX(width / unit, 1) * unit, KN_MAX(budget / own_bytes, 1));
    return (uint32_t)(predictor->most_samples ? KN_MIN(width, predictor->most_samples) : width);
}

bool kn_narrow_batches(kiln_svm_predictor *predictor, kiln_status status, uint32_t count)
{
    if (count <= 1 || !kn_svm_may_retry(predictor->device.kernels.queue, status))
        return false;
    predictor->most_samples = (1u << kn_log2_up(count)) / 2;
    predictor->planned_count = 0;
    kiln_buffer **buffers[] = {&predictor->samples.table, &predictor->store.pool, &predictor->sums,
                               &predictor->scratch,       &predictor->refused,    &predictor->labels,
                               &predictor->values};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    return true;
}

static kiln_status plan_batch(kiln_svm_predictor *predictor)
{
    const kn_svm_device *device = &predictor->device;
    const kn_points *samples = &predictor->samples;
    kn_kernel_matrix *matrix = &predictor->matrix;
    KILN_TRY(kn_kernel_matrix_reserve_scratch(matrix, 1));
    if (samples->count == predictor->planned_count && samples->longest <= predictor->planned_longest)
        return KILN_OK;
    predictor->planned_count = 0;
    uint32_t pitch = predictor->pitch = (uint32_t)kn_round_up(samples->count, device->pitch_unit);
    KILN_TRY(kn_svm_grow(device, &predictor->store.pool, (uint64_t)predictor->vectors.count * pitch * sizeof(float)));
    KILN_TRY(kn_svm_grow(device, &predictor->sums, (uint64_t)predictor->pair_count * pitch * sizeof(wide)));
    const svm_block block = {.width = samples->count, .pitch = pitch, .request_count = predictor->vectors.count};
    kn_kernel_matrix_plan_block(matrix, 0, block.width);
    for (uint32_t pair = 0; pair < predictor->pair_count; pair++)
        kn_kernel_matrix_plan_sums(matrix, (svm_segment){.list = pair, .sums = pair * pitch}, block.width);
    KILN_TRY(kn_kernel_matrix_commit_plan(matrix, &block, 1, predictor->vectors.count, predictor->longest_list));
    predictor->planned_count = samples->count;
    predictor->planned_longest = samples->longest;
    return KILN_OK;
}

static uint64_t iterations_of(const kiln_svm_predictor *predictor, const svm_outputs *outputs)
{
    uint64_t square = (uint64_t)(predictor->classes + 1) * (predictor->classes + 1);
    if (outputs->probabilities)
        return square * ITERATIONS_PER_SWEEP * KN_MAX(predictor->classes, SVM_LEAST_SWEEPS);
    return square * (3 + (outputs->keep_underflow ? 2 * (uint64_t)predictor->longest_list : 0));
}

static bool is_small_job(const kiln_svm_predictor *predictor)
{
    const kn_points *vectors = &predictor->vectors;
    uint64_t products =
        kn_transform_is_sparse(&predictor->transform) ? vectors->longest : predictor->matrix.function.depth;
    return !predictor->device.kernels.gpu && predictor->pitch <= predictor->device.strip_columns &&
           !vectors->shards[1] && vectors->count * (products + predictor->classes) <= SMALL_JOB;
}

/* Adds the arguments for DECIDE_PARAMETERS. */
static void add_decide_args(kn_args *args, const kiln_svm_predictor *predictor, const kn_batch_outputs *results)
{
    KN_ADD_ARGS(
        args, kiln_arg_buffer(results->labels), kiln_arg_buffer(results->values), KN_ARG_STRUCT(results->outputs),
        kiln_arg_u32(predictor->samples.count), kiln_arg_u32(predictor->pitch), kiln_arg_buffer(predictor->sums),
        kiln_arg_buffer(predictor->store.pool), kiln_arg_buffer(predictor->scratch), kiln_arg_buffer(predictor->pairs),
        kiln_arg_buffer(predictor->class_labels), kiln_arg_buffer(predictor->marks), kiln_arg_buffer(predictor->lists),
        kiln_arg_buffer(predictor->terms), kiln_arg_buffer(results->refused));
}

static kiln_status queue_contents(const kiln_svm_predictor *predictor, kn_span contents)
{
    if (contents.size == 0)
        return KILN_OK;
    return kiln_write_async(predictor->device.kernels.queue, predictor->samples.table, 0, contents.bytes,
                            contents.size);
}

static kiln_status queue_fused(const kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    const kn_kernel_matrix *matrix = &predictor->matrix;
    svm_inline_batch inline_batch = {0};
    if (contents.size > 0 && contents.size <= sizeof inline_batch.words) {
        inline_batch.count = (uint32_t)(contents.size / sizeof *inline_batch.words);
        memcpy(inline_batch.words, contents.bytes, contents.size);
    } else {
        KILN_TRY(queue_contents(predictor, contents));
    }
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->vectors.table), kiln_arg_buffer(predictor->store.requests),
                kiln_arg_u32(predictor->vectors.count), kiln_arg_buffer(matrix->scratch),
                kiln_arg_u64(matrix->scratch_floats), KN_ARG_STRUCT(matrix->function),
                kiln_arg_buffer(predictor->vectors.shards[0]), kiln_arg_buffer(predictor->samples.table),
                KN_ARG_STRUCT(inline_batch));
    add_decide_args(&args, predictor, results);
    return kn_svm_launch_items(&predictor->device, "svm_predict_fused", 1, &args);
}

static kiln_status queue_in_steps(const kiln_svm_predictor *predictor, kn_span contents,
                                  const kn_batch_outputs *results)
{
    const kn_kernel_matrix *matrix = &predictor->matrix;
    KILN_TRY(queue_contents(predictor, contents));
    KILN_TRY(
        kn_points_compute_norms(&predictor->samples, &predictor->device, matrix->function, predictor->samples.table));
    KILN_TRY(kn_kernel_matrix_compute_rows(matrix, &predictor->store));
    KILN_TRY(kn_kernel_matrix_add_rows(matrix, &predictor->store, predictor->sums, predictor->lists, predictor->terms));
    if (!results->labels && !results->values)
        return KILN_OK;
    kn_args args = {0};
    add_decide_args(&args, predictor, results);
    return kn_svm_launch_items(&predictor->device, "svm_decide", predictor->samples.count, &args);
}

kiln_status kn_queue_batch(kiln_svm_predictor *predictor, kn_span contents, kn_batch_outputs results)
{
    const kn_svm_device *device = &predictor->device;
    KILN_TRY(plan_batch(predictor));
    results.outputs.classes = predictor->is_regression ? 0 : predictor->classes;
    results.outputs.keep_underflow = predictor->matrix.function.keep_underflow;
    if (results.labels || results.values)
        KILN_TRY(kn_check_iterations(&device->kernels, "svm predict", iterations_of(predictor, &results.outputs)));
    uint64_t scratch_rows = (uint64_t)SCRATCH_PER_CLASS * predictor->classes + predictor->pair_count;
    if (results.outputs.probabilities)
        KILN_TRY(kn_svm_grow(device, &predictor->scratch, scratch_rows * predictor->pitch * sizeof(float)));
    return (is_small_job(predictor) ? queue_fused : queue_in_steps)(predictor, contents, &results);
}
