/* Finding the values of points, and making points on the device, for both families. */

#define SHARD_PARAMETERS                                                                                    \
    const global float4 *s0, const global float4 *s1, const global float4 *s2, const global float4 *s3,     \
        const global float4 *s4, const global float4 *s5, const global float4 *s6, const global float4 *s7, \
        const global float4 *s8

#ifdef VEC
typedef const global float4 *const *shards;
#define TAKE_SHARDS(name) const global float4 *const name[] = {s0, s1, s2, s3, s4, s5, s6, s7, s8}
#define shard_at(all, index) (all)[index]
#else
/* Not an array, which a GPU would have to keep in memory. */
typedef struct shards {
    const global float4 *s0, *s1, *s2, *s3, *s4, *s5, *s6, *s7, *s8;
} shards;
#define TAKE_SHARDS(name) const shards name = {s0, s1, s2, s3, s4, s5, s6, s7, s8}
#define one_of_four(index, a, b, c, d) ((index)&2 ? ((index)&1 ? (d) : (c)) : ((index)&1 ? (b) : (a)))
#define shard_at(all, index)                                                  \
    ((index)&8   ? (all).s8                                                   \
     : (index)&4 ? one_of_four(index, (all).s4, (all).s5, (all).s6, (all).s7) \
                 : one_of_four(index, (all).s0, (all).s1, (all).s2, (all).s3))
#endif

INLINE const global float4 *quads_of(shards all, svm_point point)
{
    return shard_at(all, point.shard) + point.start;
}

#define values_of(all, point) ((const global float *)quads_of(all, point))
#define entries_of(all, point) ((const global svm_entry *)quads_of(all, point))
#define is_sparse(function) ((function).layout == SVM_NARROW || (function).layout == SVM_WIDE)

/* A norm is summed in the order and with the rounding of every dot product. So a point's distance from itself is
 * exactly 0, and K is exactly symmetric. */
INLINE float norm_of(shards all, svm_point point, svm_function function)
{
    float sum = 0;
    if (is_sparse(function)) {
        const global svm_entry *entries = entries_of(all, point);
        for (uint i = 0; i < point.count; i++)
            sum = multiply_add(entries[i].value, entries[i].value, sum);
    } else {
        const global float4 *quads = quads_of(all, point);
        for (uint first = 0; first < function.depth; first += SVM_RUN) {
            float run = 0;
            for (uint k = first; k < min(first + SVM_RUN, function.depth); k += 4) {
                float4 four = quads[k / 4];
                run = multiply_add(four.y, four.y, multiply_add(four.x, four.x, run));
                run = multiply_add(four.w, four.w, multiply_add(four.z, four.z, run));
            }
            sum += run;
        }
    }
    return sum;
}

/* A work-item owns a point. */
GROUP_KERNEL void svm_measure(global svm_point *points, uint count, svm_function function, SHARD_PARAMETERS)
{
    TAKE_SHARDS(all);
    if (get_global_id(0) < count)
        points[get_global_id(0)].norm = norm_of(all, points[get_global_id(0)], function);
}

/* Gives the number of entries so far. */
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

/* A work-item owns a row of a tensor, and does with it what kn_frame_write does on the host. The batch has the
 * points, and then their values. */
GROUP_KERNEL void svm_take_samples(global float4 *quads, global uchar *refused, uint count, const global float *samples,
                                   svm_view view, const global svm_feature *features,
                                   const global svm_stretch *stretches, svm_frame frame, svm_function function)
{
    uint row = get_global_id(0);
    if (row >= count)
        return;
    samples += view.offset + row * view.row_stride;
    svm_point point = {SVM_BATCH_SHARD, count + row * frame.quads, 0, 0.0f};
    global float *values = (global float *)(quads + point.start);
    bool sparse = is_sparse(function);
    bool finite = true;
    float2 norms = 0.0f; /* within the frame, and outside it */
    for (uint column = 0, f = 0; column < frame.columns || f < frame.features;) {
        bool known = f < frame.features && (column == frame.columns || features[f].index <= column + 1);
        bool given = column < frame.columns && (!known || features[f].index == column + 1);
        float value = given ? samples[column * view.column_stride] : 0.0f;
        finite = finite && isfinite(value);
        if (given && frame.stretches) {
            svm_stretch stretch = stretches[min(column, frame.stretches - 1)];
            value = (value - stretch.least[0] - stretch.least[1]) * stretch.factor + stretch.start;
            finite = finite && isfinite(value);
        }
        value = (known ? value - features[f].centre[0] - features[f].centre[1] : value) * frame.scale;
        float shrunk = value * frame.shrink;
        norms += known ? (float2)(shrunk * shrunk, 0.0f) : (float2)(0.0f, value * value);
        if (known)
            point.count = put_value(values, point.count, f, value, sparse);
        f += known;
        column += given;
    }
    if (function.kind == SVM_RBF)
        point.count = put_value(values, point.count, frame.features, fmin(sqrt(norms.y), SVM_FARTHEST), sparse);
    for (uint f = frame.features + (function.kind == SVM_RBF); !sparse && f < 4 * frame.quads; f++)
        values[f] = 0;
    ((global svm_point *)quads)[row] = point;
    refused[row] = !finite || !(norms.x <= 1);
}
