/* Turning the sums of each pair of classes into labels, decision values and probabilities, in the cpu family. */
#pragma once

#include "svm/decide.h"

/* Tied votes are for the earliest. `lists` may be null. */
INLINE uint vote(const sample *own, const global svm_list *lists, const global svm_term *terms)
{
    uint winner = 0;
    uint most_votes = 0;
    for (uint one = 0; one < own->classes; one++) {
        uint votes = 0;
        for (uint other = 0; other < own->classes; other++)
            if (other != one)
                votes += is_positive(own, pair_number(own->classes, one, other), lists, terms) == (one < other);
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
            bool sure = other == one || is_sure(own, pair, decision, value_error);
            wins += other != one && sure && (decision > 0) == (one < other);
            unsure += !sure;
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

/* Gives the probability of `one`, given that the class is that or `other`. */
INLINE float given_pair(const sample *own, uint one, uint other)
{
    return share_of(lesser_odds(own, pair_number(own->classes, one, other)), one < other);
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
        if (worst < COUPLING_TOLERANCE / classes)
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
        close |= a != winner && !is_clear_lead(probability(own, winner) - probability(own, a), probability_error);
    return close;
}

INLINE void decide(uint column, DECIDE_PARAMETERS)
{
    const sample own = {sums + column, pool + column, scratch + column, pitch, pairs, outputs.classes};
    bool bad = refused && refused[column];
    uint winner = 0;
    if (outputs.probabilities && marks) {
        probability(&own, 0) = rank_among_marks(&own, marks);
        probability(&own, 1) = 1 - probability(&own, 0);
    }
    if (outputs.probabilities && !marks)
        winner = most_probable(&own);
    else if (labels)
        winner = vote(&own, outputs.keep_underflow ? lists : 0, terms);

    if (labels && outputs.value_error > 0)
        labels[element_at(outputs.labels, column, 0) + 1] = outputs.probabilities && !marks
                                                                ? is_close_lead(&own, winner, outputs.probability_error)
                                                                : is_close_vote(&own, winner, outputs.value_error);
    if (labels)
        labels[element_at(outputs.labels, column, 0)] =
            label_of(&own, winner, bad, outputs.integer_labels, class_labels);
    for (uint i = 0; values && i < (outputs.probabilities ? own.classes : pairs_of(own.classes)); i++)
        values[element_at(outputs.values, column, i)] = bad                     ? NAN
                                                        : outputs.probabilities ? probability(&own, i)
                                                                                : decision_of(&own, i);
}

/* A work-item owns a sample, which is a column of `sums`, `pool` and `scratch`. A work-group shares nothing. */
GROUP_KERNEL void svm_decide(DECIDE_PARAMETERS)
{
    if (get_global_id(0) < count)
        decide(get_global_id(0), DECIDE_ARGUMENTS);
}
