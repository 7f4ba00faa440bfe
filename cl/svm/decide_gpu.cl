/* Turning the sums of each pair of classes into labels, decision values and probabilities, in the gpu family. With one
 * pair, svm_decide does all of that. With more, svm_compare_classes comes first, and for probabilities svm_couple. */
#pragma once

#include "svm/decide.h"
#include "svm/predict_layout.h"

/* A class has its votes, the pairs that it surely wins, and the pairs that rounding may have decided. */
#define votes_of(own, class) (own)->scratch[SVM_TALLY_ROWS * (class) * (own)->pitch]
#define sure_wins_of(own, class) (own)->scratch[(SVM_TALLY_ROWS * (class) + 1) * (own)->pitch]
#define unsure_pairs_of(own, class) (own)->scratch[(SVM_TALLY_ROWS * (class) + 2) * (own)->pitch]

/* One sample's state in the coupling: the symmetric matrix Q, the probabilities p, the vector Q p, and a flag. */
typedef struct coupling {
    global float *rows;
    size_t pitch;
    uint classes;
} coupling;

#define matrix_at(state, row, class) (state)->rows[(row) * (state)->pitch + (class)]
#define probability_of(state, class) matrix_at(state, (state)->classes, class)
#define product_of(state, class) matrix_at(state, (state)->classes + 1, class)
#define has_converged(state) matrix_at(state, (state)->classes + 2, 0)

#define DECLARE_SAMPLE(name, column) \
    const sample name = {sums + (column), pool + (column), scratch + (column), pitch, pairs, outputs.classes}
#define DECLARE_COUPLING(name, column, classes) \
    const coupling name = {scratch + (size_t)(column)*span, (size_t)count * span, classes}

INLINE void tally(const sample *own, uint one, float value_error, const global svm_list *lists,
                  const global svm_term *terms)
{
    uint votes = 0;
    uint wins = 0;
    uint unsure = 0;
    for (uint other = 0; other < own->classes; other++) {
        if (other == one)
            continue;
        uint pair = pair_number(own->classes, one, other);
        float decision = decision_of(own, pair);
        bool sure = is_sure(own, pair, decision, value_error);
        votes += is_positive(own, pair, lists, terms) == (one < other);
        wins += sure && (decision > 0) == (one < other);
        unsure += !sure;
    }
    votes_of(own, one) = votes;
    sure_wins_of(own, one) = wins;
    unsure_pairs_of(own, one) = unsure;
}

INLINE void begin_coupling(const coupling *state, const sample *own, uint one)
{
    float diagonal = 0;
    for (uint other = 0; other < own->classes; other++) {
        if (other == one)
            continue;
        float lesser = lesser_of_pair(own, pair_number(own->classes, one, other));
        diagonal += share_of(lesser, other < one) * share_of(lesser, other < one);
        matrix_at(state, other, one) = lesser * lesser - fabs(lesser);
    }
    matrix_at(state, one, one) = diagonal;
    probability_of(state, one) = 1.0f / own->classes;
    if (one == 0)
        has_converged(state) = 0;
}

/* A work-item owns one class for one sample. It counts the class's votes and writes its decisions against the later
 * classes, or else sets up its column of the coupling. A work-group shares nothing. */
GROUP_KERNEL void svm_compare_classes(DECIDE_PARAMETERS, uint span, uint first_group)
{
    uint one = item_from(first_group) / count;
    uint column = item_from(first_group) % count;
    if (one >= outputs.classes)
        return;
    DECLARE_SAMPLE(own, column);
    if (outputs.probabilities) {
        DECLARE_COUPLING(state, column, outputs.classes);
        begin_coupling(&state, &own, one);
        return;
    }
    if (labels)
        tally(&own, one, outputs.value_error, outputs.keep_underflow ? lists : 0, terms);
    bool is_refused = refused && refused[column];
    for (uint other = one + 1; values && other < own.classes; other++) {
        uint pair = pair_number(own.classes, one, other);
        values[element_at(outputs.values, column, pair)] = is_refused ? NAN : decision_of(&own, pair);
    }
}

/* Sets Q p for every `step`-th class from `first` on. */
INLINE void multiply_out(const coupling *state, uint first, uint step)
{
    for (uint a = first; a < state->classes; a += step) {
        float sum = 0;
        for (uint b = 0; b < state->classes; b++)
            sum += matrix_at(state, b, a) * probability_of(state, b);
        product_of(state, a) = sum;
    }
}

/* Sets `total` to p Q p, and tells whether every element of Q p is close to that. */
INLINE bool is_near_minimum(float *total, const coupling *state)
{
    float sum = 0;
    float least = INFINITY;
    float greatest = -INFINITY;
    for (uint a = 0; a < state->classes; a++) {
        sum += product_of(state, a) * probability_of(state, a);
        least = fmin(least, product_of(state, a));
        greatest = fmax(greatest, product_of(state, a));
    }
    *total = sum;
    return !(fmax(greatest - sum, sum - least) >= COUPLING_TOLERANCE / state->classes);
}

/* Improves the probability of class `a`, whose element of Q p is `product`, and gives the new p Q p. The work-item
 * updates every `step`-th class from `first` on, and the owner of the next class hands its element on in `next`. */
INLINE float improve(const coupling *state, uint a, float product, float total, uint first, uint step,
                     local float *next)
{
    float diagonal = matrix_at(state, a, a);
    float change = (total - product) / diagonal;
    float shrink = 1 / (1 + change);
    for (uint b = first; b < state->classes; b += step) {
        float updated = (product_of(state, b) + change * matrix_at(state, a, b)) * shrink;
        product_of(state, b) = updated;
        probability_of(state, b) = (probability_of(state, b) + (b == a ? change : 0.0f)) * shrink;
        if (b == a + 1)
            *next = updated;
    }
    return (total + change * (change * diagonal + 2 * product)) * shrink * shrink;
}

/* Wu, Lin and Weng's second method: minimise p Q p over the probabilities, one at a time. It stops where LIBSVM does,
 * well short of the minimum, so that the two agree. A cluster of min(span, GROUP) work-items owns a sample, and each of
 * them some classes. A launch does up to `sweeps` more sweeps, and no result depends on that number. */
GROUP_KERNEL void svm_couple(global float *scratch, uint count, uint classes, uint span, uint sweeps, uint first_group)
{
    local float handed[2][GROUP];
    local uint last_busy_sweep;
    uint size = min(span, (uint)GROUP);
    uint cluster = (uint)get_local_id(0) / size;
    uint member = (uint)get_local_id(0) % size;
    uint column = group_from(first_group) * (GROUP / size) + cluster;
    DECLARE_COUPLING(state, min(column, count - 1), classes);
    bool is_busy = column < count && has_converged(&state) == 0;
    if (get_local_id(0) == 0)
        last_busy_sweep = 0;
    for (uint sweep = 1; sweep <= sweeps; sweep++) {
        if (is_busy)
            multiply_out(&state, member, size);
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        float total = 0;
        is_busy = is_busy && !is_near_minimum(&total, &state);
        if (is_busy && member == 0) {
            handed[0][cluster] = product_of(&state, 0);
            atomic_max(&last_busy_sweep, sweep);
        }
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        if (last_busy_sweep < sweep)
            break;
        for (uint a = 0; a < classes; a++) {
            if (is_busy)
                total = improve(&state, a, handed[a % 2][cluster], total, member, size, &handed[1 - a % 2][cluster]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (column < count && member == 0)
        has_converged(&state) = !is_busy;
}

/* Tied votes are for the earliest class. The vote is close if errors may have given another class as many. */
INLINE uint most_voted(bool *is_close, const sample *own)
{
    uint winner = 0;
    float most_votes = 0;
    for (uint one = 0; one < own->classes; one++) {
        winner = votes_of(own, one) > most_votes ? one : winner;
        most_votes = fmax(most_votes, votes_of(own, one));
    }
    bool any_unsure = false;
    float rival_votes = 0;
    for (uint one = 0; one < own->classes; one++) {
        any_unsure |= unsure_pairs_of(own, one) > 0;
        rival_votes =
            one == winner ? rival_votes : fmax(rival_votes, sure_wins_of(own, one) + unsure_pairs_of(own, one));
    }
    *is_close = any_unsure && rival_votes >= sure_wins_of(own, winner);
    return winner;
}

/* Gives the first class that has the greatest probability. */
INLINE uint most_probable(bool *is_close, const coupling *state, float probability_error)
{
    uint winner = 0;
    float greatest = probability_of(state, 0);
    for (uint a = 1; a < state->classes; a++) {
        winner = probability_of(state, a) > greatest ? a : winner;
        greatest = probability_of(state, a) > greatest ? probability_of(state, a) : greatest;
    }
    bool close = false;
    for (uint a = 0; a < state->classes; a++)
        close |= a != winner && !is_clear_lead(greatest - probability_of(state, a), probability_error);
    *is_close = close;
    return winner;
}

/* Gives the probabilities of a model with one pair. `marks` may be null. */
INLINE float2 both_probabilities(const sample *own, const global float *marks)
{
    if (marks) {
        float rank = rank_among_marks(own, marks);
        return (float2)(rank, 1 - rank);
    }
    float lesser = lesser_of_pair(own, 0);
    return (float2)(share_of(lesser, true), share_of(lesser, false));
}

/* A work-item owns a sample. A work-group shares nothing. */
GROUP_KERNEL void svm_decide(DECIDE_PARAMETERS, uint span, uint first_group)
{
    uint column = item_from(first_group);
    if (column >= count)
        return;
    DECLARE_SAMPLE(own, column);
    bool is_refused = refused && refused[column];
    bool is_close = false;
    uint winner = 0;
    if (pairs_of(own.classes) == 1) {
        float decision = decision_of(&own, 0);
        float2 both = outputs.probabilities ? both_probabilities(&own, marks) : (float2)(decision, 0.0f);
        bool by_lead = outputs.probabilities && !marks;
        winner = by_lead ? both.y > both.x : !is_positive(&own, 0, outputs.keep_underflow ? lists : 0, terms);
        is_close = by_lead ? !is_clear_lead(fabs(both.x - both.y), outputs.probability_error)
                           : !is_sure(&own, 0, decision, outputs.value_error);
        if (values)
            values[element_at(outputs.values, column, 0)] = is_refused ? NAN : both.x;
        if (values && outputs.probabilities)
            values[element_at(outputs.values, column, 1)] = is_refused ? NAN : both.y;
    } else if (outputs.probabilities) {
        DECLARE_COUPLING(state, column, own.classes);
        winner = most_probable(&is_close, &state, outputs.probability_error);
        for (uint a = 0; values && a < own.classes; a++)
            values[element_at(outputs.values, column, a)] = is_refused ? NAN : probability_of(&state, a);
    } else if (labels) {
        winner = most_voted(&is_close, &own);
    }
    if (labels && outputs.value_error > 0)
        labels[element_at(outputs.labels, column, 0) + 1] = is_close;
    if (labels)
        labels[element_at(outputs.labels, column, 0)] =
            label_of(&own, winner, is_refused, outputs.integer_labels, class_labels);
}
