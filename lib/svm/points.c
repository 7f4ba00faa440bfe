#include "svm/points.h"

#include <inttypes.h>

enum {
    FEW_FEATURES = 32, /* up to here the exponential costs more than the differences do */
    /* Norms and a dot product leave an error of about gamma * norm * 1e-7 in the exponent. */
    GREATEST_SAFE_NORM = 16
};

kiln_status kn_points_create(kn_points *points, const kn_svm_device *device, uint64_t count, uint64_t features,
                             bool with_panels)
{
    *points = (kn_points){0};
    uint64_t capacity = kn_round_up(count, device->shape.panel);
    uint64_t depth = kn_gemm_padded_depth(&device->kernels, features);
    uint64_t bytes = kn_saturating_mul(kn_saturating_mul(capacity, depth), sizeof(float));
    const kiln_device_info *info = kiln_context_device(device->context);
    if (capacity > INT32_MAX || depth > INT32_MAX || bytes > info->max_buffer_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "svm: %" PRIu64 " rows of %" PRIu64 " features take %" PRIu64
                       " bytes as dense floats, over the limit of %" PRIu64 " for a buffer on %s",
                       count, features, bytes, info->max_buffer_bytes, info->name);
    points->capacity = (uint32_t)capacity;
    points->depth = (uint32_t)depth;
    KN_TRY(kn_svm_reserve(device, &points->rows, bytes, 1));
    if (with_panels)
        KN_TRY(kn_svm_reserve(device, &points->panels, bytes, 1));
    return kn_svm_reserve(device, &points->norms, capacity, sizeof(float));
}

void kn_points_release(kn_points *points)
{
    kiln_buffer_destroy(&points->rows);
    kiln_buffer_destroy(&points->panels);
    kiln_buffer_destroy(&points->norms);
}

static kiln_status write_points(kn_points *points, float *to, kn_frame *frame, const kiln_svm_data *data,
                                const uint32_t *order, uint64_t first, uint32_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t row = order ? order[i] : first + i;
        float *point = to ? to + i * points->depth : NULL;
        double norm = 0;
        if (row < data->rows)
            KN_TRY(kn_frame_write(frame, point, points->depth, &norm, data, row));
        else if (point)
            memset(point, 0, points->depth * sizeof *point);
        points->greatest_norm = KN_MAX(points->greatest_norm, norm);
    }
    return KILN_OK;
}

kiln_status kn_points_load(kn_points *points, const kn_svm_device *device, kn_frame *frame, const kiln_svm_data *data,
                           const uint32_t *order, uint64_t first, uint32_t count)
{
    const kn_kernels *kernels = &device->kernels;
    void *mapped = NULL;
    KN_TRY(kiln_map(kernels->queue, &mapped, points->rows, 0, (uint64_t)count * points->depth * sizeof(float),
                    KILN_ACCESS_OVERWRITE));
    kiln_status written = write_points(points, mapped, frame, data, order, first, count);
    KN_TRY(kiln_unmap(kernels->queue, &mapped, points->rows));
    KN_TRY(written);
    const kiln_arg args[] = {kiln_arg_buffer(points->panels), kiln_arg_buffer(points->norms),
                             kiln_arg_buffer(points->rows), kiln_arg_u32(points->depth), kiln_arg_u32(count)};
    if (kernels->gpu)
        return kn_kernels_launch(kernels, "svm_pack", kn_divide_up(count, kernels->group), args, KN_COUNT_OF(args));
    return kn_kernels_launch(kernels, "svm_pack", count / device->shape.panel, args, KN_COUNT_OF(args) - 1);
}

svm_rbf kn_points_rbf(const kn_points *points, const kn_frame *frame)
{
    bool differences = frame->features <= FEW_FEATURES || frame->gamma * points->greatest_norm > GREATEST_SAFE_NORM;
    return (svm_rbf){.gamma = (float)frame->gamma, .depth = points->depth, .differences = differences};
}
