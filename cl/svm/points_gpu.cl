/* Preparing points on the device, in the gpu family: their norms, and making them of the rows of a tensor. */
#pragma once

#include "common/base.h"
#include "svm/layout_gpu.h"
#include "svm/points.h"

#define NORM_LOADERS SVM_CLUSTER(GROUP)
#define NORMS_PER_GROUP (GROUP / NORM_LOADERS)

/* Gives four of a point's `count` features or entries. Those past the last are zero, which changes no bit of a sum. */
INLINE float4 four_values(const global float4 *quads, uint nth, uint count, bool sparse)
{
    uint first = 4 * nth;
    if (first >= count)
        return 0.0f;
    if (!sparse)
        return quads[nth];
    const global svm_entry *entries = (const global svm_entry *)quads + first;
    uint left = count - first;
    return (float4)(entries[0].value, left > 1 ? entries[1].value : 0.0f, left > 2 ? entries[2].value : 0.0f,
                    left > 3 ? entries[3].value : 0.0f);
}

/* Sets the squared norms of points that have up to `longest` features or entries. NORM_LOADERS work-items fetch a point
 * side by side, and one of the group's first adds it up. That keeps the order of a dot product, as norm_of does. */
GROUP_KERNEL void svm_compute_norms(global svm_point *points, uint count, svm_function function, SHARD_PARAMETERS,
                                    uint longest, uint first_group)
{
    local float4 slab[NORMS_PER_GROUP][NORM_LOADERS + 1]; /* The padding spreads the points over the banks. */
    DECLARE_SHARDS(all);
    uint item = get_local_id(0);
    uint first_point = group_from(first_group) * NORMS_PER_GROUP;
    const global svm_point *loaded = &points[min(first_point + item / NORM_LOADERS, count - 1)];
    uint shard = loaded->shard;
    const global float4 *quads = shard_at(all, shard) + loaded->start;
    bool sparse = is_sparse(function);
    uint length = sparse ? loaded->count : longest;
    float4 next = four_values(quads, item % NORM_LOADERS, length, sparse);
    float sum = 0;
    float run = 0;
    for (uint end = NORM_LOADERS; end - NORM_LOADERS < (longest + 3) / 4; end += NORM_LOADERS) {
        slab[item / NORM_LOADERS][item % NORM_LOADERS] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
        next = four_values(quads, end + item % NORM_LOADERS, length, sparse);
        if (item < NORMS_PER_GROUP) {
#pragma unroll 4
            for (uint nth = 0; nth < NORM_LOADERS; nth++) {
                float4 four = slab[item][nth];
                run = multiply_add(four.y, four.y, multiply_add(four.x, four.x, run));
                run = multiply_add(four.w, four.w, multiply_add(four.z, four.z, run));
            }
        }
        if (!sparse && end % (SVM_RUN / 4) == 0) {
            sum += run;
            run = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item < NORMS_PER_GROUP && first_point + item < count)
        points[first_point + item].norm = sum + run;
}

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

/* A row of a tensor, and what makes a point of it. */
typedef struct tensor_row {
    const global float *samples;
    long column_stride;
    const global svm_feature *features;
    const global svm_column_scale *column_scales;
    svm_transform transform;
} tensor_row;

INLINE float column_value(const tensor_row *row, uint column)
{
    return scaled_value(row->samples[column * row->column_stride], column, row->column_scales,
                        row->transform.column_scales);
}

INLINE float feature_value(const tensor_row *row, uint f)
{
    svm_feature feature = row->features[f];
    float value = feature.index - 1 < row->transform.columns ? column_value(row, feature.index - 1) : 0.0f;
    return (value - feature.centre[0] - feature.centre[1]) * row->transform.scale;
}

/* Sums the squares of a reader's share of the columns that are no features. */
INLINE float outside_norm(const tensor_row *row, uint reader, uint readers)
{
    float norm = 0;
    for (uint column = reader; column < row->transform.columns; column += readers) {
        if (is_a_feature(column, row->features, row->transform.features))
            continue;
        float value = row->transform.scale * column_value(row, column);
        norm += value * value;
    }
    return norm;
}

INLINE uint put_entry(global float *values, uint at, uint feature, float value)
{
    const svm_entry entry = {feature, value};
    if (value != 0)
        ((global svm_entry *)values)[at] = entry;
    return at + (value != 0);
}

/* Makes a point of each row of a tensor, as kn_transform_write does on the host. `quads` gets the table of points, and
 * then their values. `readers` work-items share a row. They take turns at a dense point's features. Of a sparse one's
 * each has a range, whose entries it counts first, and writes once it knows how many lie before them. */
GROUP_KERNEL void svm_transform_samples(global float4 *quads, global uchar *refused, uint count,
                                        const global float *samples, svm_view view, const global svm_feature *features,
                                        const global svm_column_scale *column_scales, svm_transform transform,
                                        svm_function function, uint readers, uint first_group)
{
    local float2 norms_of[GROUP];
    local uint entries_in[GROUP];
    uint item = get_local_id(0);
    uint reader = item % readers;
    uint number = group_from(first_group) * (GROUP / readers) + item / readers;
    bool inside = number < count;
    number = min(number, count - 1);
    const tensor_row row = {samples + view.offset + number * view.row_stride, view.column_stride, features,
                            column_scales, transform};
    svm_point point = {SVM_BATCH_SHARD, count + number * transform.quads, 0, 0.0f};
    global float *values = (global float *)(quads + point.start);
    bool sparse = is_sparse(function);
    bool has_outside = function.kind == SVM_RBF;
    uint range = (transform.features + readers - 1) / readers;
    uint first = sparse ? reader * range : reader;
    uint end = !inside ? 0 : sparse ? min(first + range, transform.features) : transform.features;

    /* x sums the transform's features, and y all the others. */
    float2 norms = (float2)(0.0f, inside ? outside_norm(&row, reader, readers) : 0.0f);
    uint entries = 0;
    for (uint f = first; f < end; f += sparse ? 1 : readers) {
        float value = feature_value(&row, f);
        norms.x += (value * transform.shrink) * (value * transform.shrink);
        entries += value != 0;
        if (!sparse)
            values[f] = value;
    }
    for (uint f = transform.features + has_outside + reader; inside && !sparse && f < 4 * transform.quads; f += readers)
        values[f] = 0;
    norms_of[item] = norms;
    entries_in[item] = entries;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint other = item - reader; sparse && other < item; other++)
        point.count += entries_in[other];
    for (uint f = first; sparse && f < end; f++)
        point.count = put_entry(values, point.count, f, feature_value(&row, f));
    if (!inside || reader + 1 < readers)
        return;
    for (uint other = item - reader; other < item; other++)
        norms += norms_of[other];
    float outside = fmin(sqrt(norms.y), SVM_FARTHEST);
    if (has_outside && sparse)
        point.count = put_entry(values, point.count, transform.features, outside);
    else if (has_outside)
        values[transform.features] = outside;
    ((global svm_point *)quads)[number] = point;
    refused[number] = isnan(norms.y) || !(norms.x <= 1);
}
