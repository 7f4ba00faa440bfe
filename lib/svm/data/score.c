/* Scoring predictions against labels. */
#include "base/error.h"

#include <kiln/svm_data.h>

#include <inttypes.h>
#include <math.h>

/* The sum is of the distances from the first value, so that the mean of equal values is exactly that value. */
static double mean_of(const double *values, uint64_t count)
{
    double sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

/* The sums are taken about the means, because sums of raw squares would cancel for labels such as years or prices. */
static double squared_correlation(const double *x, const double *y, uint64_t count)
{
    double mean_x = mean_of(x, count);
    double mean_y = mean_of(y, count);
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (uint64_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
        yy += (y[i] - mean_y) * (y[i] - mean_y);
    }
    return xx > 0 && yy > 0 ? (xy / xx) * (xy / yy) : (double)NAN;
}

kiln_status kiln_svm_score_predictions(kiln_svm_score *score, const double *predictions, const double *labels,
                                       const double *weights, uint64_t count)
{
    KN_REQUIRE("score", score);
    *score = (kiln_svm_score){(double)NAN, (double)NAN, (double)NAN, (double)NAN, 0, {0}};
    if (count == 0)
        return KILN_OK;
    KN_REQUIRE("score", predictions);
    KN_REQUIRE("score", labels);
    uint64_t equal = 0;
    double squares = 0;
    double weight_of[2] = {0, 0}; /* of the wrong predictions, and of the right ones */
    for (uint64_t i = 0; i < count; i++) {
        if (weights && !(weights[i] >= 0 && isfinite(weights[i])))
            return KN_INVALID("score: weights[%" PRIu64 "] must be finite, and not negative", i);
        equal += predictions[i] == labels[i];
        weight_of[predictions[i] == labels[i]] += weights ? weights[i] : 1;
        squares += (predictions[i] - labels[i]) * (predictions[i] - labels[i]);
    }
    score->accuracy = (double)equal / (double)count;
    score->weighted_accuracy = weight_of[1] / (weight_of[0] + weight_of[1]);
    score->mean_squared_error = squares / (double)count;
    score->squared_correlation = squared_correlation(predictions, labels, count);
    return KILN_OK;
}
