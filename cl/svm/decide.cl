/* Turning the sums of each pair of classes into labels, decision values and probabilities, for both families. */
#pragma once

#include "svm/function.h"

#define NEGLIGIBLE 1e-20f
#define LEAST_PROBABILITY 1e-7f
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

/* A decision of exactly 0 is for the later class, and tied votes are for the earliest. `lists` may be null. */
INLINE uint vote(const sample *own, const global svm_list *lists, const global svm_term *terms)
{
    uint winner = 0;
    uint most_votes = 0;
    for (uint one = 0; one < own->classes; one++) {
        uint votes = 0;
        for (uint other = 0; other < own->classes; other++) {
            if (other == one)
                continue;
            uint pair = pair_number(own->classes, one, other);
            wide sum = own->sums[pair * own->pitch];
            wide rho = own->pairs[pair].rho;
            bool positive = wide_less(rho, sum);
            if (lists && fabs(wide_to_float(sum)) < NEGLIGIBLE && fabs(wide_to_float(rho)) < NEGLIGIBLE)
                positive = is_tiny_sum_positive(own, own->pairs[pair], terms + lists[pair].first, lists[pair].count);
            votes += positive == (one < other);
        }
        winner = votes > most_votes ? one : winner;
        most_votes = max(most_votes, votes);
    }
    return winner;
}

/* A class that surely beats every other has won. That is the usual case, and spares a look at the other pairs. */
INLINE bool surely_beats_all(const sample *own, uint winner, float value_error)
{
    bool beats = true;
    for (uint other = 0; other < own->classes; other++) {
        if (other == winner)
            continue;
        uint pair = pair_number(own->classes, winner, other);
        beats &= (winner < other ? 1 : -1) * decision_of(own, pair) > value_error * own->pairs[pair].error_gain;
    }
    return beats;
}

/* Tells whether errors of this size may have turned enough votes to give another class as many as the winner. */
INLINE bool is_close_vote(const sample *own, uint winner, float value_error)
{
    if (surely_beats_all(own, winner, value_error))
        return false;
    uint sure_votes = 0;
    uint rival_votes = 0;
    uint unsure_pairs = 0;
    for (uint one = 0; one < own->classes; one++) {
        uint wins = 0;
        uint unsure = 0;
        for (uint other = 0; other < own->classes; other++) {
            uint pair = pair_number(own->classes, one, other);
            float decision = other == one ? 0.0f : decision_of(own, pair);
            bool is_sure = other == one || fabs(decision) > value_error * own->pairs[pair].error_gain;
            wins += other != one && is_sure && (decision > 0) == (one < other);
            unsure += !is_sure;
        }
        sure_votes = one == winner ? wins : sure_votes;
        rival_votes = one == winner ? rival_votes : max(rival_votes, wins + unsure);
        unsure_pairs += unsure;
    }
    return unsure_pairs > 0 && rival_votes >= sure_votes;
}

/* The scratch has three rows for each class, and then one for each pair. */
#define probability(own, class) (own)->scratch[(class) * (own)->pitch]
#define product(own, class) probability(own, (own)->classes + (class))
#define diagonal(own, class) probability(own, 2 * (own)->classes + (class))
#define lesser_odds(own, pair) probability(own, 3 * (own)->classes + (pair))

/* Gives the smaller of a pair's two probabilities, which a float holds well. It is negated if it is the later
 * class's. */
INLINE float lesser_of_pair(const sample *own, uint pair)
{
    float exponent = multiply_add(decision_of(own, pair), own->pairs[pair].sigmoid_a, own->pairs[pair].sigmoid_b);
    float odds = exp(-fabs(exponent));
    float lesser = fmax(odds / (1 + odds), LEAST_PROBABILITY);
    return exponent < 0 ? -lesser : lesser;
}

/* Gives the probability of `one`, given that the class is that or `other`. */
INLINE float given_pair(const sample *own, uint one, uint other)
{
    float lesser = lesser_odds(own, pair_number(own->classes, one, other));
    return (lesser > 0) == (one < other) ? fabs(lesser) : 1 - fabs(lesser);
}

/* Gives an element of the matrix Q of the coupling. */
INLINE float coupling(const sample *own, uint a, uint b)
{
    if (a == b)
        return diagonal(own, a);
    float lesser = fabs(lesser_odds(own, pair_number(own->classes, a, b)));
    return lesser * lesser - lesser;
}

/* Sets Q p, and gives p Q p. */
INLINE float multiply_out(const sample *own)
{
    float total = 0;
    for (uint a = 0; a < own->classes; a++) {
        float sum = 0;
        for (uint b = 0; b < own->classes; b++)
            sum += coupling(own, a, b) * probability(own, b);
        product(own, a) = sum;
        total += sum * probability(own, a);
    }
    return total;
}

/* Wu, Lin and Weng's second method: minimise p Q p over the probabilities, one at a time. It stops where LIBSVM does,
 * well short of the minimum, so that the two agree. */
INLINE void couple(const sample *own)
{
    uint classes = own->classes;
    for (uint a = 0; a < classes; a++) {
        float sum = 0;
        for (uint b = 0; b < classes; b++)
            sum += b == a ? 0.0f : given_pair(own, b, a) * given_pair(own, b, a);
        diagonal(own, a) = sum;
        probability(own, a) = classes == 2 ? given_pair(own, a, 1 - a) : 1.0f / classes;
    }
    for (uint sweep = 0; classes > 2 && sweep < max(classes, (uint)SVM_LEAST_SWEEPS); sweep++) {
        float total = multiply_out(own);
        float worst = 0;
        for (uint a = 0; a < classes; a++)
            worst = fmax(worst, fabs(product(own, a) - total));
        if (worst < 0.005f / classes)
            break;
        for (uint a = 0; a < classes; a++) {
            float step = (total - product(own, a)) / diagonal(own, a);
            float shrink = 1 / (1 + step);
            total = (total + step * (step * diagonal(own, a) + 2 * product(own, a))) * shrink * shrink;
            probability(own, a) += step;
            for (uint b = 0; b < classes; b++) {
                product(own, b) = (product(own, b) + step * coupling(own, a, b)) * shrink;
                probability(own, b) *= shrink;
            }
        }
    }
}

/* Sets the probabilities, and gives the first class that has the greatest. */
INLINE uint most_probable(const sample *own)
{
    for (uint pair = 0; pair < own->classes * (own->classes - 1) / 2; pair++)
        lesser_odds(own, pair) = lesser_of_pair(own, pair);
    couple(own);
    uint winner = 0;
    for (uint a = 1; a < own->classes; a++)
        winner = probability(own, a) > probability(own, winner) ? a : winner;
    return winner;
}

INLINE bool is_close_lead(const sample *own, uint winner, float probability_error)
{
    bool close = false;
    for (uint a = 0; a < own->classes; a++)
        close |=
            a != winner && !(probability(own, winner) - probability(own, a) > probability_error + PROBABILITY_ROUNDING);
    return close;
}

/* A one-class model's probability is about the share of its training samples that had a lower decision. */
INLINE void rank_among_marks(const sample *own, const global float *marks)
{
    float decision = decision_of(own, 0);
    uint passed = 0;
    for (uint i = 0; i < SVM_DENSITY_MARKS; i++)
        passed += decision >= marks[i];
    probability(own, 0) = clamp((float)passed / SVM_DENSITY_MARKS, 0.001f, 0.999f);
    probability(own, 1) = 1 - probability(own, 0);
}

#define pairs_of(classes) ((classes) ? (classes) * ((classes)-1) / 2 : 1)

/* `labels`, `values`, `marks` and `refused` may be null. */
#define DECIDE_PARAMETERS                                                                                        \
    global int *labels, global float *values, svm_outputs outputs, uint count, uint pitch, global wide *sums,    \
        global float *pool, global float *scratch, const global svm_pair *pairs, const global int *class_labels, \
        const global float *marks, const global svm_list *lists, const global svm_term *terms,                   \
        const global uchar *refused
#define DECIDE_ARGUMENTS \
    labels, values, outputs, count, pitch, sums, pool, scratch, pairs, class_labels, marks, lists, terms, refused

INLINE void decide(uint column, DECIDE_PARAMETERS)
{
    const sample own = {sums + column, pool + column, scratch + column, pitch, pairs, outputs.classes};
    bool bad = refused && refused[column];
    uint winner = 0;
    if (outputs.probabilities && marks)
        rank_among_marks(&own, marks);
    if (outputs.probabilities && !marks)
        winner = most_probable(&own);
    else if (labels)
        winner = vote(&own, outputs.keep_underflow ? lists : 0, terms);

    if (labels && outputs.value_error > 0)
        labels[outputs.labels.offset + column * outputs.labels.row_stride + 1] =
            outputs.probabilities && !marks ? is_close_lead(&own, winner, outputs.probability_error)
                                            : is_close_vote(&own, winner, outputs.value_error);
    if (labels) {
        float label = bad ? NAN : own.classes ? (float)class_labels[winner] : decision_of(&own, 0);
        labels[outputs.labels.offset + column * outputs.labels.row_stride] = !outputs.integer_labels ? as_int(label)
                                                                             : bad                   ? INT_MIN
                                                                                   : class_labels[winner];
    }
    for (uint i = 0; values && i < (outputs.probabilities ? own.classes : pairs_of(own.classes)); i++)
        values[outputs.values.offset + column * outputs.values.row_stride + i * outputs.values.column_stride] =
            bad                     ? NAN
            : outputs.probabilities ? probability(&own, i)
                                    : decision_of(&own, i);
}

/* A work-item owns a sample, which is a column of `sums`, `pool` and `scratch`. A work-group shares nothing. */
GROUP_KERNEL void svm_decide(DECIDE_PARAMETERS)
{
    if (get_global_id(0) < count)
        decide(get_global_id(0), DECIDE_ARGUMENTS);
}
