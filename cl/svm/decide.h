/* What both families need to turn the sums of each pair of classes into labels and probabilities. */
#pragma once

#include "svm/function.h"

#define NEGLIGIBLE 1e-20f
#define LEAST_PROBABILITY 1e-7f
#define COUPLING_TOLERANCE 0.005f
#define PROBABILITY_ROUNDING 1e-5f /* The error of the coupling in floats. */

/* One sample's part of the batch. Its arrays are columns, so their elements are `pitch` apart. */
typedef struct sample {
    const global wide *sums;
    const global float *values; /* The sample's kernel values. */
    global float *scratch;
    size_t pitch;
    const global svm_pair *pairs;
    uint classes;
} sample;

INLINE uint pair_number(uint classes, uint a, uint b)
{
    uint earlier = min(a, b);
    return earlier * (2 * classes - earlier - 1) / 2 + (max(a, b) - earlier - 1);
}

INLINE float decision_of(const sample *own, uint pair)
{
    return wide_to_float(wide_subtract(own->sums[pair * own->pitch], own->pairs[pair].rho));
}

INLINE float exponent_of(float value)
{
    return value == 0                                      ? -INFINITY
           : value <= encode_underflow(UNDERFLOW_EXPONENT) ? decode_underflow(value)
                                                           : log2(value);
}

/* Finds the sign of a decision relative to its largest term, so that nothing underflows. */
INLINE bool is_tiny_sum_positive(const sample *own, svm_pair pair, const global svm_term *terms, uint count)
{
    float maximum = pair.rho_log2;
    for (uint t = 0; t < count; t++)
        maximum = fmax(maximum, exponent_of(own->values[terms[t].row * own->pitch]));
    if (maximum == -INFINITY)
        return false;
    wide sum = wide_from(-pair.rho_sign * exp2(pair.rho_log2 - maximum));
    for (uint t = 0; t < count; t++)
        sum =
            wide_add_product(sum, terms[t].weight, exp2(exponent_of(own->values[terms[t].row * own->pitch]) - maximum));
    return wide_to_float(sum) > 0;
}

/* Tells whether the pair votes for its earlier class. A decision of exactly 0 does not. `lists` may be null. */
INLINE bool is_positive(const sample *own, uint pair, const global svm_list *lists, const global svm_term *terms)
{
    wide sum = own->sums[pair * own->pitch];
    wide rho = own->pairs[pair].rho;
    if (lists && fabs(wide_to_float(sum)) < NEGLIGIBLE && fabs(wide_to_float(rho)) < NEGLIGIBLE)
        return is_tiny_sum_positive(own, own->pairs[pair], terms + lists[pair].first, lists[pair].count);
    return wide_less(rho, sum);
}

/* Tells whether the decision keeps its sign, whatever errors of this size the kernel values have. */
INLINE bool is_sure(const sample *own, uint pair, float decision, float value_error)
{
    return fabs(decision) > value_error * own->pairs[pair].error_gain;
}

/* Gives the smaller of a pair's two probabilities, which a float holds well. It is negated if it is the later
 * class's. */
INLINE float lesser_of_pair(const sample *own, uint pair)
{
    float exponent = multiply_add(decision_of(own, pair), own->pairs[pair].sigmoid_a, own->pairs[pair].sigmoid_b);
    float odds = exp(-fabs(exponent));
    float lesser = fmax(odds / (1 + odds), LEAST_PROBABILITY);
    return exponent < 0 ? -lesser : lesser;
}

/* Gives the probability of a pair's earlier or later class, from the result of lesser_of_pair. */
INLINE float share_of(float lesser, bool is_earlier)
{
    return (lesser > 0) == is_earlier ? fabs(lesser) : 1 - fabs(lesser);
}

INLINE bool is_clear_lead(float lead, float probability_error)
{
    return lead > probability_error + PROBABILITY_ROUNDING;
}

/* A one-class model's probability is about the share of its training samples that had a lower decision. */
INLINE float rank_among_marks(const sample *own, const global float *marks)
{
    float decision = decision_of(own, 0);
    uint passed = 0;
    for (uint i = 0; i < SVM_DENSITY_MARKS; i++)
        passed += decision >= marks[i];
    return clamp((float)passed / SVM_DENSITY_MARKS, 0.001f, 0.999f);
}

/* Gives the bits of a label, as an int or a float. */
INLINE int label_of(const sample *own, uint winner, bool is_refused, bool as_integer, const global int *class_labels)
{
    if (as_integer)
        return is_refused ? INT_MIN : class_labels[winner];
    return as_int(is_refused ? NAN : own->classes ? (float)class_labels[winner] : decision_of(own, 0));
}

#define element_at(view, row, column) ((view).offset + (row) * (view).row_stride + (column) * (view).column_stride)
#define pairs_of(classes) ((classes) ? (classes) * ((classes)-1) / 2 : 1)

/* `labels`, `values`, `marks` and `refused` may be null. */
#define DECIDE_PARAMETERS                                                                                        \
    global int *labels, global float *values, svm_outputs outputs, uint count, uint pitch, global wide *sums,    \
        global float *pool, global float *scratch, const global svm_pair *pairs, const global int *class_labels, \
        const global float *marks, const global svm_list *lists, const global svm_term *terms,                   \
        const global uchar *refused
#define DECIDE_ARGUMENTS \
    labels, values, outputs, count, pitch, sums, pool, scratch, pairs, class_labels, marks, lists, terms, refused
