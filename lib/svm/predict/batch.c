/* Sizing a batch of samples, and handing it to its family. */
#include "svm/predict/batch.h"

enum {
    /* A batch may take this much memory. On a CPU its kernel rows then stay in the last-level cache until they are
     * added up. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 128 << 20
};

uint64_t kn_batch_budget(const kiln_svm_predictor *predictor)
{
    const kn_svm_device *device = &predictor->device;
    uint64_t usual = device->kernels.gpu ? GPU_BATCH_BYTES : CPU_BATCH_BYTES;
    return KN_MIN(KN_MIN(usual, predictor->limits.batch_bytes), kiln_context_device(device->context)->max_buffer_bytes);
}

uint32_t kn_widest_batch(const kiln_svm_predictor *predictor, uint64_t quads, bool probabilities)
{
    const kn_svm_device *device = &predictor->device;
    bool gpu = device->kernels.gpu;
    uint64_t budget = kn_batch_budget(predictor);
    uint64_t own_bytes = (1 + quads) * KN_QUAD_BYTES;
    uint64_t width =
        budget / (own_bytes + sizeof(wide) * predictor->pair_count +
                  (gpu ? kn_gpu_bytes_per_sample(predictor, probabilities) : kn_cpu_bytes_per_sample(predictor)));
    uint32_t unit = width >= device->strip_columns ? device->strip_columns : gpu ? KN_QUAD_FLOATS : device->pitch_unit;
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
                               &predictor->values,        &predictor->totals,     &predictor->next_table};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    return true;
}

kiln_status kn_queue_contents(const kiln_svm_predictor *predictor, kn_span contents)
{
    if (contents.size == 0)
        return KILN_OK;
    return kiln_write_async(predictor->device.kernels.queue, predictor->samples.table, 0, contents.bytes,
                            contents.size);
}

kiln_status kn_queue_batch(kiln_svm_predictor *predictor, kn_span contents, kn_batch_outputs results)
{
    results.outputs.classes = predictor->is_regression ? 0 : predictor->classes;
    results.outputs.keep_underflow = predictor->matrix.function.keep_underflow;
    return predictor->device.kernels.gpu ? kn_queue_gpu_batch(predictor, contents, &results)
                                         : kn_queue_cpu_batch(predictor, contents, &results);
}
