/* Predicting a batch of samples that is on the device. */
#include "svm/predict/predictor.h"

enum {
    /* What a batch may take: on a CPU its lines then stay in the last-level cache until they are added up. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 128 << 20,
    SMALL_JOB = 1 << 14, /* products and terms, for each column of a strip: about as long as two launches */
    SCRATCH_PER_CLASS = 3,
    TURNS_PER_SWEEP = 3 /* for each two classes */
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
    kiln_buffer **buffers[] = {&predictor->samples.table, &predictor->lines.pool, &predictor->sums,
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
    kn_lines *lines = &predictor->lines;
    KILN_TRY(kn_lines_reserve_workspace(lines, 1));
    if (samples->count == predictor->planned_count && samples->longest <= predictor->planned_longest)
        return KILN_OK;
    predictor->planned_count = 0;
    uint32_t pitch = predictor->pitch = (uint32_t)kn_round_up(samples->count, device->pitch_unit);
    KILN_TRY(kn_svm_grow(device, &lines->pool, (uint64_t)predictor->vectors.count * pitch * sizeof(float)));
    KILN_TRY(kn_svm_grow(device, &predictor->sums, (uint64_t)predictor->pair_count * pitch * sizeof(wide)));
    const svm_block block = {.width = samples->count, .pitch = pitch, .request_count = predictor->vectors.count};
    KILN_TRY(kn_svm_upload(device, &lines->blocks, &block, 1, sizeof block));
    kn_lines_plan_block(lines, 0, block.width);
    for (uint32_t pair = 0; pair < predictor->pair_count; pair++)
        kn_lines_plan_sums(lines, (svm_piece){.list = pair, .sums = pair * pitch}, block.width);
    KILN_TRY(kn_lines_commit_plan(lines, predictor->vectors.count, predictor->longest_list));
    predictor->planned_count = samples->count;
    predictor->planned_longest = samples->longest;
    return KILN_OK;
}

static uint64_t turns_of(const kiln_svm_predictor *predictor, const svm_outputs *outputs)
{
    uint64_t square = (uint64_t)(predictor->classes + 1) * (predictor->classes + 1);
    if (outputs->probabilities)
        return square * TURNS_PER_SWEEP * KN_MAX(predictor->classes, SVM_LEAST_SWEEPS);
    return square * (3 + (outputs->keep_faint ? 2 * (uint64_t)predictor->longest_list : 0));
}

static bool is_small_job(const kiln_svm_predictor *predictor)
{
    const kn_points *vectors = &predictor->vectors;
    uint64_t products = kn_frame_is_sparse(&predictor->frame) ? vectors->longest : predictor->lines.function.depth;
    return !predictor->device.kernels.gpu && predictor->pitch <= predictor->device.strip_columns &&
           !vectors->shards[1] && vectors->count * (products + predictor->classes) <= SMALL_JOB;
}

/* DECIDE_PARAMETERS */
static void add_decide_args(kn_args *args, const kiln_svm_predictor *predictor, const kn_verdicts *verdicts)
{
    KN_ADD_ARGS(
        args, kiln_arg_buffer(verdicts->labels), kiln_arg_buffer(verdicts->values), KN_ARG_STRUCT(verdicts->outputs),
        kiln_arg_u32(predictor->samples.count), kiln_arg_u32(predictor->pitch), kiln_arg_buffer(predictor->sums),
        kiln_arg_buffer(predictor->lines.pool), kiln_arg_buffer(predictor->scratch), kiln_arg_buffer(predictor->pairs),
        kiln_arg_buffer(predictor->class_labels), kiln_arg_buffer(predictor->marks), kiln_arg_buffer(predictor->lists),
        kiln_arg_buffer(predictor->terms), kiln_arg_buffer(verdicts->refused));
}

static kiln_status queue_contents(const kiln_svm_predictor *predictor, kn_span contents)
{
    if (contents.size == 0)
        return KILN_OK;
    return kiln_write_async(predictor->device.kernels.queue, predictor->samples.table, 0, contents.bytes,
                            contents.size);
}

static kiln_status queue_at_once(const kiln_svm_predictor *predictor, kn_span contents, const kn_verdicts *verdicts)
{
    const kn_lines *lines = &predictor->lines;
    svm_pocket pocket = {0};
    if (contents.size > 0 && contents.size <= sizeof pocket.words) {
        pocket.count = (uint32_t)(contents.size / sizeof *pocket.words);
        memcpy(pocket.words, contents.bytes, contents.size);
    } else {
        KILN_TRY(queue_contents(predictor, contents));
    }
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->vectors.table), kiln_arg_buffer(lines->requests),
                kiln_arg_u32(predictor->vectors.count), kiln_arg_buffer(lines->workspace),
                kiln_arg_u64(lines->workspace_floats), KN_ARG_STRUCT(lines->function),
                kiln_arg_buffer(predictor->vectors.shards[0]), kiln_arg_buffer(predictor->samples.table),
                KN_ARG_STRUCT(pocket));
    add_decide_args(&args, predictor, verdicts);
    return kn_svm_launch_items(&predictor->device, "svm_predict_at_once", 1, &args);
}

static kiln_status queue_in_steps(const kiln_svm_predictor *predictor, kn_span contents, const kn_verdicts *verdicts)
{
    const kn_lines *lines = &predictor->lines;
    KILN_TRY(queue_contents(predictor, contents));
    KILN_TRY(kn_points_measure(&predictor->samples, &predictor->device, lines->function, predictor->samples.table));
    KILN_TRY(kn_lines_compute(lines));
    KILN_TRY(kn_lines_add(lines, predictor->sums, predictor->lists, predictor->terms));
    if (!verdicts->labels && !verdicts->values)
        return KILN_OK;
    kn_args args = {0};
    add_decide_args(&args, predictor, verdicts);
    return kn_svm_launch_items(&predictor->device, "svm_decide", predictor->samples.count, &args);
}

kiln_status kn_queue_batch(kiln_svm_predictor *predictor, kn_span contents, kn_verdicts verdicts)
{
    const kn_svm_device *device = &predictor->device;
    KILN_TRY(plan_batch(predictor));
    verdicts.outputs.classes = predictor->is_regression ? 0 : predictor->classes;
    verdicts.outputs.keep_faint = predictor->lines.function.keep_faint;
    if (verdicts.labels || verdicts.values)
        KILN_TRY(kn_check_iterations(&device->kernels, "svm predict", turns_of(predictor, &verdicts.outputs)));
    uint64_t scratch_rows = (uint64_t)SCRATCH_PER_CLASS * predictor->classes + predictor->pair_count;
    if (verdicts.outputs.probabilities)
        KILN_TRY(kn_svm_grow(device, &predictor->scratch, scratch_rows * predictor->pitch * sizeof(float)));
    return (is_small_job(predictor) ? queue_at_once : queue_in_steps)(predictor, contents, &verdicts);
}
