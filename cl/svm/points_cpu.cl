/* Preparing points on the device, in the cpu family. */
#pragma once

#include "svm/points.h"

/* A work-item owns a point, and sets its squared norm. A work-group shares nothing. */
GROUP_KERNEL void svm_compute_norms(global svm_point *points, uint count, svm_function function, SHARD_PARAMETERS)
{
    DECLARE_SHARDS(all);
    if (get_global_id(0) < count)
        points[get_global_id(0)].norm = norm_of(all, points[get_global_id(0)], function);
}

/* Writes one value of a point, and gives the number of its entries so far. */
INLINE uint put_value(global float *values, uint count, uint feature, float value, bool sparse)
{
    if (!sparse) {
        values[feature] = value;
    } else if (value != 0) {
        svm_entry entry = {feature, value};
        ((global svm_entry *)values)[count++] = entry;
    }
    return count;
}

/* A work-item owns a row of a tensor, and makes a point of it as kn_transform_write does on the host. A work-group
 * shares nothing. `quads` gets the table of points, and then their values. */
GROUP_KERNEL void svm_transform_samples(global float4 *quads, global uchar *refused, uint count,
                                        const global float *samples, svm_view view, const global svm_feature *features,
                                        const global svm_column_scale *column_scales, svm_transform transform,
                                        svm_function function)
{
    uint row = get_global_id(0);
    if (row >= count)
        return;
    samples += view.offset + row * view.row_stride;
    svm_point point = {SVM_BATCH_SHARD, count + row * transform.quads, 0, 0.0f};
    global float *values = (global float *)(quads + point.start);
    bool sparse = is_sparse(function);
    bool finite = true;
    float2 norms = 0.0f; /* x sums the transform's features, and y all the others. */
    for (uint column = 0, f = 0; column < transform.columns || f < transform.features;) {
        bool known = f < transform.features && (column == transform.columns || features[f].index <= column + 1);
        bool given = column < transform.columns && (!known || features[f].index == column + 1);
        float value = given ? samples[column * view.column_stride] : 0.0f;
        finite = finite && isfinite(value);
        if (given && transform.column_scales) {
            svm_column_scale column_scale = column_scales[min(column, transform.column_scales - 1)];
            value = (value - column_scale.least[0] - column_scale.least[1]) * column_scale.factor + column_scale.start;
            finite = finite && isfinite(value);
        }
        value = (known ? value - features[f].centre[0] - features[f].centre[1] : value) * transform.scale;
        float shrunk = value * transform.shrink;
        norms += known ? (float2)(shrunk * shrunk, 0.0f) : (float2)(0.0f, value * value);
        if (known)
            point.count = put_value(values, point.count, f, value, sparse);
        f += known;
        column += given;
    }
    if (function.kind == SVM_RBF)
        point.count = put_value(values, point.count, transform.features, fmin(sqrt(norms.y), SVM_FARTHEST), sparse);
    for (uint f = transform.features + (function.kind == SVM_RBF); !sparse && f < 4 * transform.quads; f++)
        values[f] = 0;
    ((global svm_point *)quads)[row] = point;
    refused[row] = !finite || !(norms.x <= 1);
}
