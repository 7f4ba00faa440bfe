/* The kernel values and sums of a thin batch, whose few samples would leave most lanes of a strip idle. Here the lanes
 * go across the support vectors instead. Every sum has the order and the rounding that it has in a strip, so a sample's
 * result does not depend on its batch. */
#pragma once

#include "svm/strip_cpu.h"

#define ROWS_AT_ONCE 8
#define SUMS_AT_ONCE 4 /* Each addition waits for the last one of its sum, so several sums advance together. */

/* Transposes the quads at these offsets, so that each vector has one feature of all the rows. */
INLINE void transpose_quads(float8 *features, const global float4 *quads, const size_t *at)
{
#ifdef NO_INLINING /* Oclgrind crashes on a vector that is joined from shorter ones. */
    for (uint r = 0; r < ROWS_AT_ONCE; r++)
        for (uint i = 0; i < 4; i++)
            ((float *)features)[i * ROWS_AT_ONCE + r] = ((const global float *)(quads + at[r]))[i];
#else
    float16 ab = (float16)(quads[at[0]], quads[at[4]], quads[at[1]], quads[at[5]]);
    float16 cd = (float16)(quads[at[2]], quads[at[6]], quads[at[3]], quads[at[7]]);
    float16 xy = (float16)(ab.s08194c5d, cd.s08194c5d);
    float16 zw = (float16)(ab.s2a3b6e7f, cd.s2a3b6e7f);
    features[0] = xy.s018945cd;
    features[1] = xy.s23ab67ef;
    features[2] = zw.s018945cd;
    features[3] = zw.s23ab67ef;
#endif
}

INLINE float8 sum_dense_rows(const global float4 *rows, const size_t *offsets, const global float *sample, uint quads,
                             bool differences)
{
    float8 total = 0.0f;
    SHORT_LOOP
    for (size_t first = 0; first < quads; first += SVM_RUN / 4) {
        float8 run = 0.0f;
        SHORT_LOOP
        for (size_t k = first, end = min(first + SVM_RUN / 4, (size_t)quads); k < end; k++) {
            float8 features[4];
            transpose_quads(features, rows + k, offsets);
#pragma unroll
            for (uint i = 0; i < 4; i++) {
                float8 value = sample[4 * k + i];
                float8 gap = features[i] - value;
                run = differences ? multiply_add(gap, gap, run) : multiply_add(features[i], value, run);
            }
        }
        total += run;
    }
    return total;
}

/* Dense points follow each other in their shard. The last group of rows overlaps the one before it, or if there is
 * none, repeats the last row. */
OUT_OF_LINE void sum_dense(global float *sums, const global svm_point *rows, uint count, const svm_point *sample,
                           const core_scratch *scratch)
{
    const global float4 *vectors = quads_of(scratch->all, rows[0]);
    const global float *values = values_of(scratch->all, *sample);
    uint quads = (scratch->function.depth + 3) / 4;
    bool differences = scratch->function.differences;
    size_t offsets[ROWS_AT_ONCE];
#pragma unroll
    for (uint r = 0; r < ROWS_AT_ONCE; r++)
        offsets[r] = (size_t)min(r, count - 1) * quads;
    SHORT_LOOP
    for (uint next = 0; next < count; next += ROWS_AT_ONCE) {
        size_t first = min(next, sub_sat(count, (uint)ROWS_AT_ONCE));
        const global float4 *some = vectors + first * quads;
        unaligned(global, float8, sums + first) = differences ? sum_dense_rows(some, offsets, values, quads, true)
                                                              : sum_dense_rows(some, offsets, values, quads, false);
    }
}

/* The sample is made dense for the while, in a part of the scratch that is otherwise all zeros. */
OUT_OF_LINE void sum_sparse(global float *sums, const global svm_point *rows, uint count, const svm_point *sample,
                            const core_scratch *scratch)
{
    global float *dense =
        scratch->function.layout == SVM_SPARSE_WIDE ? (global float *)scratch->rows_of : scratch->strips + STRIP;
    const global svm_entry *own = entries_of(scratch->all, *sample);
    SHORT_LOOP
    for (uint i = 0; i < sample->count; i++)
        dense[own[i].feature] = own[i].value;
    SHORT_LOOP
    for (uint r = 0; r < count; r++) {
        const global svm_entry *entries = entries_of(scratch->all, rows[r]);
        float sum = 0;
        SHORT_LOOP
        for (size_t i = 0, end = rows[r].count; i < end; i++)
            sum = multiply_add(entries[i].value, dense[entries[i].feature], sum);
        sums[r] = sum;
    }
    SHORT_LOOP
    for (uint i = 0; i < sample->count; i++)
        dense[own[i].feature] = 0;
}

/* Computes the kernel rows of up to STRIP support vectors, which are all in one shard. A kernel row has a value for
 * each sample, and no padding. */
INLINE void compute_some_rows(global float *kernel_rows, const global svm_point *rows, uint count,
                              const svm_point *samples, uint sample_count, const core_scratch *scratch)
{
    const svm_function function = scratch->function;
    global float *norms = scratch->values + STRIP;
    SHORT_LOOP
    for (size_t r = 0; needs_norms(function) && r < count; r++)
        norms[r] = rows[r].norm;
    /* The kernel function also takes the spare lanes of the last vector. */
    SHORT_LOOP
    for (size_t r = count; r % VEC != 0; r++)
        scratch->values[r] = norms[r] = 0;
    SHORT_LOOP
    for (uint column = 0; column < sample_count; column++) {
        bool is_in_place = sample_count == 1 && count == STRIP;
        global float *values = is_in_place ? kernel_rows : scratch->values;
        if (function.layout == SVM_PRECOMPUTED) {
            SHORT_LOOP
            for (size_t r = 0; r < count; r++)
                values[r] = values_of(scratch->all, samples[column])[rows[r].count];
        } else {
            if (is_sparse(function))
                sum_sparse(values, rows, count, &samples[column], scratch);
            else
                sum_dense(values, rows, count, &samples[column], scratch);
            apply_kernel(values, count, samples[column].norm, norms, scratch);
        }
        SHORT_LOOP
        for (size_t r = 0; !is_in_place && r < count; r++)
            kernel_rows[r * sample_count + column] = values[r];
    }
}

/* Computes the kernel rows from `first` to `end`. The batch's shard starts with its points. */
OUT_OF_LINE void compute_thin(global float *pool, const global svm_point *rows, uint first, uint end, uint sample_count,
                              const core_scratch *scratch)
{
    svm_point samples[SVM_THIN_BATCH];
    SHORT_LOOP
    for (uint i = 0; i < sample_count; i++) {
        samples[i] = ((const global svm_point *)scratch->all[SVM_BATCH_SHARD])[i];
        if (needs_norms(scratch->function))
            samples[i].norm = norm_of(scratch->all, samples[i], scratch->function);
    }
    SHORT_LOOP
    for (size_t row = first; row < end; row += STRIP)
        compute_some_rows(pool + row * sample_count, rows + row, min(end - (uint)row, (uint)STRIP), samples,
                          sample_count, scratch);
}

/* One pair's sum for one sample, while it is added up. */
typedef struct running_sum {
    wide total;
    const global svm_term *terms;
    const global float *values; /* The sample's value in kernel row 0. */
    uint count;
} running_sum;

INLINE void add_term(running_sum *sum, size_t t, size_t sample_count)
{
    sum->total = wide_add_product(sum->total, sum->terms[t].weight, sum->values[sum->terms[t].row * sample_count]);
}

/* Sets the sums from `first` to `end`. There is one for each pair and sample, with no padding. */
OUT_OF_LINE void add_thin(global wide *sums, uint first, uint end, const global svm_list *lists,
                          const global svm_term *terms, const global float *pool, uint sample_count)
{
    SHORT_LOOP
    for (; first < end; first += SUMS_AT_ONCE) {
        running_sum own[SUMS_AT_ONCE];
        uint common = first + 1 < end ? UINT_MAX : 0;
#pragma unroll
        for (uint s = 0; s < SUMS_AT_ONCE; s++) {
            uint at = min(first + s, end - 1);
            svm_list list = lists[at / sample_count];
            own[s].total = wide_from(0.0f);
            own[s].terms = terms + list.first;
            own[s].values = pool + at % sample_count;
            own[s].count = list.count;
            common = min(common, list.count);
        }
        SHORT_LOOP
        for (size_t t = 0; t < common; t++) {
#pragma unroll
            for (uint s = 0; s < SUMS_AT_ONCE; s++)
                add_term(&own[s], t, sample_count);
        }
#pragma unroll
        for (uint s = 0; s < SUMS_AT_ONCE; s++) {
            if (first + s >= end)
                continue;
            SHORT_LOOP
            for (size_t t = common; t < own[s].count; t++)
                add_term(&own[s], t, sample_count);
            sums[first + s] = own[s].total;
        }
    }
}
