/* Searching C and gamma on a grid that is fitted to the data. */
#include "auto.h"
#include "learning/svm_calls.h"
#include "support/console.h"

#include <math.h>

/* Each axis goes up in factors of 4. */
enum {
    COSTS = 7,
    REGRESSION_COSTS = 5, /* Larger values of C take long, and only fit the noise. */
    FIRST_COST_LOG2 = -2,
    GAMMAS = 7,
    FIRST_GAMMA_LOG2 = -8,
    MIDDLE_COST = 2, /* the indices of C = 4 and of the natural gamma */
    MIDDLE_GAMMA = -FIRST_GAMMA_LOG2 / 2,
    PAIRING_STEP = 7919 /* a prime, which pairs rows that lie far apart in a sorted file */
};

static const double epsilon_share = 0.1; /* Epsilon is this share of the labels' standard deviation. */

static double standard_deviation(const double *values, uint64_t count)
{
    double mean = 0;
    double squares = 0;
    for (uint64_t i = 0; i < count; i++) {
        double step = values[i] - mean;
        mean += step / (double)(i + 1);
        squares += step * (values[i] - mean);
    }
    return sqrt(squares / (double)count);
}

static double squared_distance(const kiln_svm_data *data, cli_span one, cli_span other)
{
    double sum = 0;
    while (one.first < one.end || other.first < other.end) {
        int64_t one_index = one.first < one.end ? data->indices[one.first] : INT64_MAX;
        int64_t other_index = other.first < other.end ? data->indices[other.first] : INT64_MAX;
        double apart = one_index <= other_index ? cli_value_at(data, one.first++) : 0;
        apart -= other_index <= one_index ? cli_value_at(data, other.first++) : 0;
        sum += apart * apart;
    }
    return sum;
}

/* Gives the power of 2 that is nearest to 1 / the sum of the scaled features' variances. */
static kiln_status find_natural_gamma(double *gamma, const cli_subset *rows)
{
    const kiln_svm_scaling_params as_in_training = {
        .size = sizeof as_in_training, .keep_sparse = true, .target = {0, 1}};
    kiln_svm_scaling *scaling = NULL;
    kiln_svm_dataset *scaled = NULL;
    KILN_TRY(kiln_svm_scaling_create(&scaling, &rows->data, NULL, &as_in_training));
    kiln_status status = kiln_svm_scaling_apply(scaling, &scaled, &rows->data, NULL);
    kiln_svm_scaling_destroy(&scaling);
    KILN_TRY(status);
    const kiln_svm_data *data = kiln_svm_dataset_describe(scaled)->data;
    double sum = 0;
    for (uint64_t row = 0; row < data->rows; row++)
        sum += squared_distance(data, cli_span_of_row(data, row),
                                cli_span_of_row(data, (row * PAIRING_STEP + 1) % data->rows));
    *gamma = sum > 0 ? exp2(round(log2(2 * (double)data->rows / sum))) : 1;
    kiln_svm_dataset_destroy(&scaled);
    return KILN_OK;
}

static double merit_of(const kiln_svm_score *score, bool is_regression)
{
    return is_regression ? -score->mean_squared_error : score->weighted_accuracy;
}

static int steps_from_middle(size_t point)
{
    return abs((int)(point / GAMMAS) - MIDDLE_COST) + abs((int)(point % GAMMAS) - MIDDLE_GAMMA);
}

/* Where C and gamma are both small, every row is a support vector, and the larger class wins everywhere. Folds with
 * equal classes hide that, so those points are skipped. Among equal scores, the nearest to the middle wins. */
static size_t choose(const kiln_svm_score *scores, size_t count, bool is_regression)
{
    size_t chosen = (size_t)MIDDLE_COST * GAMMAS + MIDDLE_GAMMA;
    for (size_t i = 0; i < count; i++) {
        double gain = merit_of(&scores[i], is_regression) - merit_of(&scores[chosen], is_regression);
        bool is_robust = i / GAMMAS + i % GAMMAS > MIDDLE_GAMMA;
        if (is_robust && (gain > 0 || (gain == 0 && steps_from_middle(i) < steps_from_middle(chosen))))
            chosen = i;
    }
    return chosen;
}

kiln_status cli_auto_search(cli_failover *devices, kiln_svm_params *params, kiln_svm_score *best,
                            const cli_subset *rows)
{
    /* A regression in the labels' own unit is the same problem as one on labels of deviation 1. */
    bool is_regression = kiln_svm_is_regression(params->type);
    double deviation = standard_deviation(rows->labels, rows->data.rows);
    double unit = is_regression && deviation > 0 ? deviation : 1;
    params->epsilon = epsilon_share * unit;
    params->tolerance *= unit;
    double natural_gamma = 1;
    KILN_TRY(find_natural_gamma(&natural_gamma, rows));
    double costs[COSTS];
    double gammas[GAMMAS];
    for (int i = 0; i < COSTS; i++)
        costs[i] = ldexp(unit, FIRST_COST_LOG2 + 2 * i);
    for (int i = 0; i < GAMMAS; i++)
        gammas[i] = ldexp(natural_gamma, FIRST_GAMMA_LOG2 + 2 * i);
    const kiln_svm_grid grid = {sizeof grid, costs,  is_regression ? REGRESSION_COSTS : COSTS,
                                gammas,      GAMMAS, CLI_AUTO_FOLDS};
    kiln_svm_params searching = *params;
    searching.sample_weights = rows->weights;
    searching.groups = rows->groups;
    searching.probability = false;
    kiln_svm_score scores[COSTS * GAMMAS];
    KILN_TRY(cli_search_grid(devices, scores, &rows->data, rows->labels, &grid, &searching));
    size_t chosen = choose(scores, grid.c_count * GAMMAS, is_regression);
    if (chosen % GAMMAS == GAMMAS - 1)
        cli_warn(
            "the best gamma is the largest that was tried; if a feature is very skewed, its logarithm may do better");
    params->c = costs[chosen / GAMMAS];
    params->gamma = gammas[chosen % GAMMAS];
    *best = scores[chosen];
    return KILN_OK;
}
