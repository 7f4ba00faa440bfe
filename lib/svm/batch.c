/* Predicting a batch of samples that is on the device. */
#include "svm/predictor.h"

enum {
    /* What a batch may take: on a CPU its lines then stay in the last-level cache until they are added up. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 128 << 20,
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
    return (uint32_t)KN_MIN(KN_MAX(width / unit, 1) * unit, KN_MAX(budget / own_bytes, 1));
}

static kiln_status plan_batch(kiln_svm_predictor *predictor)
{
    const kn_svm_device *device = &predictor->device;
    const kn_points *samples = &predictor->samples;
    kn_lines *lines = &predictor->lines;
    KN_TRY(kn_lines_reserve_workspace(lines, 1));
    if (samples->count == predictor->planned_count && samples->longest <= predictor->planned_longest)
        return KILN_OK;
    predictor->planned_count = 0;
    uint32_t pitch = predictor->pitch = (uint32_t)kn_round_up(samples->count, device->pitch_unit);
    KN_TRY(kn_svm_grow(device, &lines->pool, (uint64_t)predictor->vectors.count * pitch * sizeof(float)));
    KN_TRY(kn_svm_grow(device, &predictor->sums, (uint64_t)predictor->pair_count * pitch * sizeof(wide)));
    const svm_block block = {.width = samples->count, .pitch = pitch, .request_count = predictor->vectors.count};
    KN_TRY(kn_svm_upload(device, &lines->blocks, &block, 1, sizeof block));
    kn_lines_plan_block(lines, 0, block.width);
    for (uint32_t pair = 0; pair < predictor->pair_count; pair++)
        kn_lines_plan_sums(lines, 0, block.width, pair, pair * pitch);
    KN_TRY(kn_lines_commit_plan(lines, predictor->vectors.count, predictor->longest_list));
    predictor->planned_count = samples->count;
    predictor->planned_longest = samples->longest;
    return KILN_OK;
}

kiln_status kn_queue_sums(kiln_svm_predictor *predictor)
{
    const kn_lines *lines = &predictor->lines;
    KN_TRY(plan_batch(predictor));
    KN_TRY(kn_points_measure(&predictor->samples, &predictor->device, lines->function, predictor->samples.table));
    KN_TRY(kn_lines_compute(lines));
    return kn_lines_add(lines, predictor->sums, predictor->lists, predictor->terms);
}

static uint64_t turns_of(const kiln_svm_predictor *predictor, const svm_outputs *outputs)
{
    uint64_t square = (uint64_t)(predictor->classes + 1) * (predictor->classes + 1);
    if (outputs->probabilities)
        return square * TURNS_PER_SWEEP * KN_MAX(predictor->classes, SVM_LEAST_SWEEPS);
    return square * (2 + (outputs->keep_faint ? 2 * (uint64_t)predictor->longest_list : 0));
}

kiln_status kn_queue_verdicts(kiln_svm_predictor *predictor, kn_verdicts verdicts)
{
    const kn_svm_device *device = &predictor->device;
    verdicts.outputs.classes = predictor->is_regression ? 0 : predictor->classes;
    verdicts.outputs.keep_faint = predictor->lines.function.keep_faint;
    KN_TRY(kn_check_turns(&device->kernels, "svm predict", turns_of(predictor, &verdicts.outputs)));
    uint64_t scratch_rows = (uint64_t)SCRATCH_PER_CLASS * predictor->classes + predictor->pair_count;
    if (verdicts.outputs.probabilities)
        KN_TRY(kn_svm_grow(device, &predictor->scratch, scratch_rows * predictor->pitch * sizeof(float)));
    kn_args args = {0};
    KN_ADD_ARGS(
        &args, kiln_arg_buffer(verdicts.labels), kiln_arg_buffer(verdicts.values), KN_ARG_STRUCT(verdicts.outputs),
        kiln_arg_u32(predictor->samples.count), kiln_arg_u32(predictor->pitch), kiln_arg_buffer(predictor->sums),
        kiln_arg_buffer(predictor->lines.pool), kiln_arg_buffer(predictor->scratch), kiln_arg_buffer(predictor->pairs),
        kiln_arg_buffer(predictor->class_labels), kiln_arg_buffer(predictor->marks), kiln_arg_buffer(predictor->lists),
        kiln_arg_buffer(predictor->terms), kiln_arg_buffer(verdicts.refused));
    return kn_svm_launch_items(device, "svm_decide", predictor->samples.count, &args);
}
