/* Computing kernel values against a strip. A strip is a few points laid out as columns in a core's scratch: first
 * their norms, and then a row of values for each feature. It is packed where it is used, so the data is held only
 * once. */
#pragma once

#include "svm/function.h"
#include "svm/points.h"

#define STRIP SVM_CPU_STRIP(VEC)
#define STRIP_VECTORS (STRIP / VEC)
#define MATCHES_AT_ONCE 64
#define EACH_VECTOR(v) _Pragma("unroll") for (uint v = 0; v < STRIP_VECTORS; v++)

/* One core's part of the scratch buffer, which is all zeros between uses of a sparse strip. */
typedef struct core_scratch {
    shards all;
    svm_function function;
    global float *strips;
    global uint *rows_of; /* For SVM_SPARSE_WIDE, each feature's row in the strip, or 0. */
    global float *values; /* This has room for SVM_CPU_TERMS rows of a strip. */
} core_scratch;

#define SCRATCH_PARAMETERS global float *all_scratch, ulong scratch_floats, svm_function function, SHARD_PARAMETERS

#define DECLARE_SCRATCH(name) \
    DECLARE_SHARDS(all);      \
    const core_scratch name = \
        core_scratch_in(all_scratch + get_global_id(0) * scratch_floats, scratch_floats, function, all)

#define needs_clearing(function) (is_sparse(function) && (function).unit == 0)
#define rows_of_floats(function) ((function).layout == SVM_SPARSE_WIDE ? ((function).depth + STRIP) / STRIP * STRIP : 0)
#define strip_floats(function) ((size_t)(1 + ((function).depth + 3) / 4 * ((function).unit != 0 ? 1 : 4)) * STRIP)

INLINE core_scratch core_scratch_in(global float *space, ulong size, svm_function function, shards all)
{
    core_scratch scratch = {all, function, space + rows_of_floats(function), (global uint *)space,
                            space + size - SVM_CPU_TERMS * STRIP};
    return scratch;
}

/* Transposes the first `end` points. Every `pitch` of them, a power of two, become a panel of their own. */
OUT_OF_LINE void pack_dense(global float *strip, const svm_point *points, uint end, uint pitch,
                            const core_scratch *scratch)
{
    size_t quads = (scratch->function.depth + 3) / 4;
    for (uint column = 0; column < end; column += 4) {
        const global float4 *a = quads_of(scratch->all, points[column]);
        const global float4 *b = quads_of(scratch->all, points[column + 1]);
        const global float4 *c = quads_of(scratch->all, points[column + 2]);
        const global float4 *d = quads_of(scratch->all, points[column + 3]);
        global float4 *to = (global float4 *)(strip + STRIP + (column & -pitch) * 4 * quads + (column & (pitch - 1)));
        size_t step = pitch / 4;
        for (size_t k = 0; k < quads; k++, to += pitch) {
            float4 p = a[k], q = b[k], r = c[k], s = d[k];
            to[0] = (float4)(p.x, q.x, r.x, s.x);
            to[step] = (float4)(p.y, q.y, r.y, s.y);
            to[2 * step] = (float4)(p.z, q.z, r.z, s.z);
            to[3 * step] = (float4)(p.w, q.w, r.w, s.w);
        }
    }
}

/* Sets the values of a sparse strip, or with `clear` takes them out again. */
OUT_OF_LINE void scatter(global float *strip, const svm_point *points, uint count, bool clear,
                         const core_scratch *scratch)
{
    bool wide_layout = scratch->function.layout == SVM_SPARSE_WIDE;
    uint rows = 0;
    for (uint column = 0; column < count; column++) {
        const global svm_entry *entries = entries_of(scratch->all, points[column]);
        SHORT_LOOP
        for (uint i = 0; i < points[column].count; i++) {
            size_t row = entries[i].feature + 1;
            if (wide_layout) {
                global uint *own = &scratch->rows_of[entries[i].feature];
                row = *own = *own ? *own : ++rows;
            }
            strip[row * STRIP + column] = clear ? 0.0f : entries[i].value;
        }
    }
    for (uint column = 0; clear && wide_layout && column < count; column++) {
        const global svm_entry *entries = entries_of(scratch->all, points[column]);
        SHORT_LOOP
        for (uint i = 0; i < points[column].count; i++)
            scratch->rows_of[entries[i].feature] = 0;
    }
}

/* Where all entries are equal, a byte says whether a feature is there. A product is then a count, of a quarter of the
 * work, and the strip stays in the first-level cache. */
OUT_OF_LINE void scatter_bytes(global float *strip, const svm_point *points, uint count, const core_scratch *scratch)
{
    SHORT_LOOP
    for (size_t at = STRIP, end = strip_floats(scratch->function); at < end; at += STRIP)
        EACH_VECTOR(v)
    storev((floatv)0.0f, strip + at + v * VEC);
    global uchar *present = (global uchar *)(strip + STRIP);
    for (uint column = 0; column < count; column++) {
        const global svm_entry *entries = entries_of(scratch->all, points[column]);
        /* Byte b of a vector's integers makes the b-th vector of sums. */
        uint byte = column / VEC % 4;
        size_t position = column / (4 * VEC) * (4 * VEC) + column % VEC * 4 + BYTE_POSITION(byte);
        SHORT_LOOP
        for (size_t i = 0, end = points[column].count; i < end; i++)
            present[(size_t)entries[i].feature * STRIP + position] = 1;
    }
}

/* The points of a strip. The entries past `count` repeat the last point. */
typedef struct columns {
    svm_point points[STRIP];
    uint count;
} columns;

/* Takes the points from `first` on, or if there is a list, those that it names from `first` on. */
OUT_OF_LINE void take_columns(columns *taken, const global svm_point *points, const uint *list, uint first, uint count)
{
    taken->count = min(count, (uint)STRIP);
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++) {
        uint at = first + min(i, count - 1);
        taken->points[i] = points[list ? list[at] : at];
    }
}

INLINE void pack_norms(global float *strip, const columns *from)
{
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++)
        strip[i] = from->points[i].norm;
}

INLINE void pack_strip(global float *strip, const columns *from, const core_scratch *scratch)
{
    pack_norms(strip, from);
    if (scratch->function.unit != 0)
        scatter_bytes(strip, from->points, from->count, scratch);
    else if (is_sparse(scratch->function))
        scatter(strip, from->points, from->count, false, scratch);
    else
        pack_dense(strip, from->points, STRIP, STRIP, scratch);
}

INLINE void clear_strip(global float *strip, const columns *from, const core_scratch *scratch)
{
    if (needs_clearing(scratch->function))
        scatter(strip, from->points, from->count, true, scratch);
}

/* Turns sums into kernel values, in place. */
OUT_OF_LINE void apply_kernel(global float *kernel_row, uint width, float row_norm, const global float *norms,
                              const core_scratch *scratch)
{
    const svm_function function = scratch->function;
    SHORT_LOOP
    for (uint at = 0; at < width; at += VEC)
        storev(kernel_of(loadv(kernel_row + at), row_norm, loadv(norms + at), function), kernel_row + at);
}

INLINE void add_products(floatv *sums, float value, const global float *row)
{
    EACH_VECTOR(v)
    sums[v] = multiply_add((floatv)value, loadv(row + v * VEC), sums[v]);
}

INLINE void add_differences(floatv *sums, float value, const global float *row)
{
    EACH_VECTOR(v)
    {
        floatv gap = value - loadv(row + v * VEC);
        sums[v] = multiply_add(gap, gap, sums[v]);
    }
}

/* Few of a row's features are in the strip, and no branch could guess which. So they are first listed. */
INLINE void add_matches(floatv *sums, const global svm_entry *entries, uint count, const global float *strip,
                        const global uint *rows_of)
{
    for (uint first = 0; first < count; first += MATCHES_AT_ONCE) {
        uint rows[MATCHES_AT_ONCE];
        float values[MATCHES_AT_ONCE];
        uint matches = 0;
        SHORT_LOOP
        for (uint i = first; i < min(first + MATCHES_AT_ONCE, count); i++) {
            uint row = rows_of[entries[i].feature];
            rows[matches] = row;
            values[matches] = entries[i].value;
            matches += row != 0;
        }
        SHORT_LOOP
        for (uint i = 0; i < matches; i++)
            add_products(sums, values[i], strip + (size_t)rows[i] * STRIP);
    }
}

/* No count overflows into its neighbour, so four are added as one integer. */
INLINE void count_common_features(floatv *sums, const global svm_entry *entries, uint count, const global float *strip,
                                  float unit)
{
    const global uint *present = (const global uint *)(strip + STRIP);
    PASTE(uint, VEC) counts[] = {0, 0};
    SHORT_LOOP
    for (size_t i = 0; i < count; i++) {
        const global uint *row = present + (size_t)entries[i].feature * (STRIP / 4);
        counts[0] += loadv(row);
        counts[1] += loadv(row + VEC);
    }
    EACH_VECTOR(v)
    sums[v] = to_floatv(as_intv(counts[v / 4] >> 8 * (v % 4) & 255)) * unit;
}

/* Computes the kernel values of `row` against each column of the strip. */
OUT_OF_LINE void evaluate_strip(global float *kernel_row, const global svm_point *row, const global float *strip,
                                const core_scratch *scratch)
{
    const svm_point point = *row;
    const svm_function function = scratch->function;
    const global float *values = values_of(scratch->all, point);
    const global svm_entry *entries = entries_of(scratch->all, point);
    floatv sums[STRIP_VECTORS];
    EACH_VECTOR(v)
    sums[v] = 0.0f;
    if (function.differences) {
        SHORT_LOOP
        for (size_t k = 0; k < function.depth; k++)
            add_differences(sums, values[k], strip + (k + 1) * STRIP);
    } else if (function.unit != 0) {
        count_common_features(sums, entries, point.count, strip, function.unit);
    } else if (function.layout == SVM_SPARSE_NARROW) {
        SHORT_LOOP
        for (size_t i = 0; i < point.count; i++)
            add_products(sums, entries[i].value, strip + STRIP + (size_t)entries[i].feature * STRIP);
    } else if (function.layout == SVM_SPARSE_WIDE) {
        add_matches(sums, entries, point.count, strip, scratch->rows_of);
    } else {
        SHORT_LOOP
        for (size_t k = 0; k < function.depth; k++)
            add_products(sums, values[k], strip + (k + 1) * STRIP);
    }

    if (function.kind != SVM_RBF || function.keep_underflow) {
        EACH_VECTOR(v)
        storev(sums[v], kernel_row + v * VEC);
        apply_kernel(kernel_row, STRIP, point.norm, strip, scratch);
        return;
    }
    if (!function.differences) {
        EACH_VECTOR(v)
        sums[v] = distance_of(sums[v], point.norm, loadv(strip + v * VEC));
    }
    EACH_VECTOR(v)
    sums[v] = rbf_of(sums[v], function);
    EACH_VECTOR(v)
    storev(sums[v], kernel_row + v * VEC);
}
