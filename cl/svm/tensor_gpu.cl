/* Making dense points of the rows of a tensor, in the gpu family. */
#pragma once

#include "svm/base.h"
#include "svm/predict_layout.h"

#define ROW_READERS SVM_CLUSTER(GROUP)

/* Gives a value as the model scales it. It is NaN if it was not finite before that, or is not now. */
INLINE float scaled_value(float value, uint column, const global svm_column_scale *column_scales, uint scale_count)
{
    if (scale_count == 0 || !isfinite(value))
        return isfinite(value) ? value : NAN;
    svm_column_scale scale = column_scales[min(column, scale_count - 1)];
    value = (value - scale.least[0] - scale.least[1]) * scale.factor + scale.start;
    return isfinite(value) ? value : NAN;
}

INLINE bool is_a_feature(uint column, const global svm_feature *features, uint count)
{
    if (column < count && features[column].index == column + 1)
        return true;
    uint first = 0;
    for (uint end = count; first < end;) {
        uint middle = (first + end) / 2;
        bool is_before = features[middle].index <= column;
        first = is_before ? middle + 1 : first;
        end = is_before ? end : middle;
    }
    return first < count && features[first].index == column + 1;
}

/* This does what svm_transform_samples does. A cluster of ROW_READERS work-items owns a row, and each of them some of
 * its features, and some of the columns that are no features. */
GROUP_KERNEL void svm_transform_dense(global float4 *quads, global uchar *refused, uint count,
                                      const global float *samples, svm_view view, const global svm_feature *features,
                                      const global svm_column_scale *column_scales, svm_transform transform,
                                      svm_function function, uint first_group)
{
    local float2 cells[GROUP];
    uint row = item_from(first_group) / ROW_READERS;
    uint reader = (uint)get_local_id(0) % ROW_READERS;
    samples += view.offset + min(row, count - 1) * view.row_stride;
    const svm_point point = {SVM_BATCH_SHARD, count + min(row, count - 1) * transform.quads, 0, 0.0f};
    global float *values = (global float *)(quads + point.start);
    bool has_outside = function.kind == SVM_RBF;
    float2 norms = 0.0f; /* x sums the transform's features, and y all the others. */
    for (uint f = reader; row < count && f < transform.features; f += ROW_READERS) {
        uint column = features[f].index - 1;
        float value = column < transform.columns ? scaled_value(samples[column * view.column_stride], column,
                                                                column_scales, transform.column_scales)
                                                 : 0.0f;
        value = (value - features[f].centre[0] - features[f].centre[1]) * transform.scale;
        values[f] = value;
        norms.x += (value * transform.shrink) * (value * transform.shrink);
    }
    for (uint f = transform.features + has_outside + reader; row < count && f < 4 * transform.quads; f += ROW_READERS)
        values[f] = 0;
    for (uint column = reader; row < count && column < transform.columns; column += ROW_READERS) {
        if (is_a_feature(column, features, transform.features))
            continue;
        float value = transform.scale * scaled_value(samples[column * view.column_stride], column, column_scales,
                                                     transform.column_scales);
        norms.y += value * value;
    }
    cells[get_local_id(0)] = norms;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row >= count || reader > 0)
        return;
    for (uint i = 1; i < ROW_READERS; i++)
        norms += cells[get_local_id(0) + i];
    if (has_outside)
        values[transform.features] = fmin(sqrt(norms.y), SVM_FARTHEST);
    ((global svm_point *)quads)[row] = point;
    refused[row] = isnan(norms.y) || !(norms.x <= 1);
}
