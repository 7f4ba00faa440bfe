/* Predicting a batch of samples that is on the device, in the cpu family. */
#include "svm/predict/batch.h"

enum {
    /* This many products and terms for each column of a strip take about as long as two launches. */
    SMALL_JOB = 1 << 14,
    /* Going through this many bytes of support vectors, or of terms, is worth a launch of its own on all cores. */
    SHARED_STEP_BYTES = 512 << 10,
    DEEP_THIN_BATCH = 2, /* With many dense features, a tiled product is the quicker for more samples than this. */
    SCRATCH_PER_CLASS = 3
};

uint64_t kn_cpu_bytes_per_sample(const kiln_svm_predictor *predictor)
{
    return sizeof(float) * (predictor->vectors.count + SCRATCH_PER_CLASS * (uint64_t)predictor->classes);
}

static bool can_fuse(const kiln_svm_predictor *predictor)
{
    return !predictor->vectors.shards[1];
}

static bool is_thin(const kiln_svm_predictor *predictor)
{
    const svm_function *function = &predictor->matrix.function;
    bool is_deep = function->layout == SVM_DENSE && function->depth > SVM_FEW_FEATURES;
    return can_fuse(predictor) && predictor->samples.count <= (is_deep ? DEEP_THIN_BATCH : SVM_THIN_BATCH);
}

static kiln_status reserve_batch(kiln_svm_predictor *predictor)
{
    const kn_svm_device *device = &predictor->device;
    uint32_t unit = is_thin(predictor) ? 1 : device->pitch_unit;
    uint64_t pitch = predictor->pitch = (uint32_t)kn_round_up(predictor->samples.count, unit);
    KILN_TRY(kn_kernel_matrix_reserve_scratch(&predictor->matrix, 1));
    KILN_TRY(kn_svm_grow(device, &predictor->store.pool, predictor->vectors.count * pitch * sizeof(float)));
    return kn_svm_grow(device, &predictor->sums, predictor->pair_count * pitch * sizeof(wide));
}

static kiln_status plan_batch(kiln_svm_predictor *predictor)
{
    const kn_points *samples = &predictor->samples;
    kn_kernel_matrix *matrix = &predictor->matrix;
    if (samples->count == predictor->planned_count && samples->longest <= predictor->planned_longest)
        return KILN_OK;
    predictor->planned_count = 0;
    uint32_t pitch = predictor->pitch;
    const svm_block block = {.width = samples->count, .pitch = pitch, .request_count = predictor->vectors.count};
    kn_kernel_matrix_plan_block(matrix, 0, block.width);
    for (uint32_t pair = 0; pair < predictor->pair_count; pair++)
        kn_kernel_matrix_plan_sums(matrix, (svm_segment){.list = pair, .sums = pair * pitch}, block.width);
    KILN_TRY(kn_kernel_matrix_commit_plan(matrix, &block, 1, predictor->vectors.count, predictor->longest_list));
    predictor->planned_count = samples->count;
    predictor->planned_longest = samples->longest;
    return KILN_OK;
}

static bool is_small_job(const kiln_svm_predictor *predictor)
{
    const kn_points *vectors = &predictor->vectors;
    uint64_t products =
        kn_transform_is_sparse(&predictor->transform) ? vectors->longest : predictor->matrix.function.depth;
    return can_fuse(predictor) && predictor->pitch <= predictor->device.strip_columns &&
           vectors->count * (products + predictor->classes) <= SMALL_JOB;
}

/* Puts the contents in the inline batch if they fit, and otherwise queues their write. */
static kiln_status pass_contents(const kiln_svm_predictor *predictor, svm_inline_batch *inline_batch, kn_span contents)
{
    if (contents.size == 0 || contents.size > sizeof inline_batch->words)
        return kn_queue_contents(predictor, contents);
    inline_batch->count = (uint32_t)(contents.size / sizeof *inline_batch->words);
    memcpy(inline_batch->words, contents.bytes, contents.size);
    return KILN_OK;
}

/* The two kernels of cl/svm/predict_cpu.cl differ only in their first argument. */
static kiln_status launch_fused(const kiln_svm_predictor *predictor, const char *name, uint32_t items, kiln_arg first,
                                const svm_inline_batch *inline_batch, const kn_batch_outputs *results)
{
    const kn_kernel_matrix *matrix = &predictor->matrix;
    return KN_LAUNCH(&predictor->device.kernels, name, items, first, kiln_arg_buffer(predictor->vectors.table),
                     kiln_arg_u32(predictor->vectors.count), kiln_arg_buffer(matrix->scratch),
                     kiln_arg_u64(matrix->scratch_floats), KN_ARG_STRUCT(matrix->function),
                     kiln_arg_buffer(predictor->vectors.shards[0]), kiln_arg_buffer(predictor->samples.table),
                     KN_ARG_STRUCT(*inline_batch), KN_DECIDE_ARGS(predictor, results));
}

static kiln_status queue_fused(const kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    svm_inline_batch inline_batch = {0};
    KILN_TRY(pass_contents(predictor, &inline_batch, contents));
    return launch_fused(predictor, "svm_predict_fused", 1, kiln_arg_buffer(predictor->store.requests), &inline_batch,
                        results);
}

/* Tells whether the cores should share a step, which goes through this buffer for each sample. */
static bool is_worth_sharing(const kiln_svm_predictor *predictor, const kiln_buffer *buffer)
{
    return predictor->matrix.workers > 1 && kiln_buffer_size(buffer) * predictor->samples.count > SHARED_STEP_BYTES;
}

static kiln_status queue_thin(const kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    static const char name[] = "svm_predict_thin";
    uint32_t workers = predictor->matrix.workers;
    bool shares_sums = predictor->pair_count > 1 && is_worth_sharing(predictor, predictor->terms);
    bool shares_values = shares_sums || is_worth_sharing(predictor, predictor->vectors.shards[0]);
    svm_inline_batch inline_batch = {0};
    KILN_TRY(shares_values ? kn_queue_contents(predictor, contents)
                           : pass_contents(predictor, &inline_batch, contents));
    if (shares_values)
        KILN_TRY(launch_fused(predictor, name, workers, kiln_arg_u32(SVM_STEP_VALUES), &inline_batch, results));
    if (shares_sums)
        KILN_TRY(launch_fused(predictor, name, workers, kiln_arg_u32(SVM_STEP_SUMS), &inline_batch, results));
    uint32_t rest = (shares_values ? 0 : SVM_STEP_VALUES) | (shares_sums ? 0 : SVM_STEP_SUMS) | SVM_STEP_DECIDE;
    return launch_fused(predictor, name, 1, kiln_arg_u32(rest), &inline_batch, results);
}

static kiln_status queue_in_steps(kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    const kn_kernel_matrix *matrix = &predictor->matrix;
    KILN_TRY(plan_batch(predictor));
    KILN_TRY(kn_queue_contents(predictor, contents));
    KILN_TRY(
        kn_points_compute_norms(&predictor->samples, &predictor->device, matrix->function, predictor->samples.table));
    KILN_TRY(kn_kernel_matrix_compute_rows(matrix, &predictor->store));
    KILN_TRY(kn_kernel_matrix_add_rows(matrix, &predictor->store, predictor->sums, predictor->lists, predictor->terms));
    if (!results->labels && !results->values)
        return KILN_OK;
    kn_args args = {0};
    KN_ADD_ARGS(&args, KN_DECIDE_ARGS(predictor, results));
    return kn_svm_launch_items(&predictor->device, "svm_decide", predictor->samples.count, &args);
}

kiln_status kn_queue_cpu_batch(kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    KILN_TRY(reserve_batch(predictor));
    uint64_t scratch_rows = (uint64_t)SCRATCH_PER_CLASS * predictor->classes + predictor->pair_count;
    if (results->outputs.probabilities)
        KILN_TRY(kn_svm_grow(&predictor->device, &predictor->scratch, scratch_rows * predictor->pitch * sizeof(float)));
    if (is_thin(predictor))
        return queue_thin(predictor, contents, results);
    if (is_small_job(predictor))
        return queue_fused(predictor, contents, results);
    return queue_in_steps(predictor, contents, results);
}
