/* The held-out score, and how far it may lie from the score on all the rows to come. */
#include "auto.h"

#include <math.h>
#include <stdio.h>

static const double normal_quantile = 1.959963984540054; /* The normal distribution's quantile at 97.5%. */

/* Gives Student's quantile at 97.5%. From 3 degrees of freedom on, the series in their inverse is within 1%. */
static double student_quantile(double freedom)
{
    if (freedom < 3)
        return freedom < 2 ? 12.706 : 4.303;
    double z = normal_quantile;
    double z2 = z * z;
    double terms[] = {(z2 + 1) / 4, ((5 * z2 + 16) * z2 + 3) / 96, (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384};
    return z * (1 + (terms[0] + (terms[1] + terms[2] / freedom) / freedom) / freedom);
}

/* A weighted mean of one value for each row. */
typedef struct estimate {
    double mean;
    double variance; /* The mean's variance, from the scatter between the groups. */
    /* Kish's effective counts: so many equal rows, or groups, would give a mean as steady as the unequal ones do. */
    double rows;
    double groups;
} estimate;

typedef struct group_sum {
    double weight;
    double value;
} group_sum;

static estimate estimate_from(const group_sum *sums, uint32_t count, double squared_row_weights)
{
    group_sum total = {0, 0};
    for (uint32_t i = 0; i < count; i++)
        total = (group_sum){total.weight + sums[i].weight, total.value + sums[i].value};
    estimate found = {.mean = total.value / total.weight, .rows = total.weight * total.weight / squared_row_weights};
    double squared_shares = 0;
    for (uint32_t i = 0; i < count; i++) {
        double share = sums[i].weight / total.weight;
        double residual = (sums[i].value - found.mean * sums[i].weight) / total.weight;
        squared_shares += share * share;
        /* A group draws the mean towards itself by its share, which hides so much of its scatter. */
        found.variance += residual * residual / (1 - share);
    }
    found.groups = 1 / squared_shares;
    return found;
}

static void find_wilson_interval(double ends[2], double share, double count, double quantile)
{
    double prior = quantile * quantile;
    double half = quantile * sqrt(count * share * (1 - share) + prior / 4);
    ends[0] = fmax((count * share + prior / 2 - half) / (count + prior), 0);
    ends[1] = fmin((count * share + prior / 2 + half) / (count + prior), 1);
}

/* This is Korn and Graubard's interval, which takes the number of independent rows that would have this variance. The
 * variance comes mostly from the groups with the rarer outcome. So one group that is wholly right and one that is
 * wholly wrong are counted in, and where such groups are few, the count nears that of the groups. */
static void find_share_interval(double ends[2], estimate found, double quantile)
{
    double share = found.mean;
    double added = 1 / found.groups;
    double count = (share * (1 - share) + added) / (found.variance + added * added);
    find_wilson_interval(ends, share, fmin(count, found.rows), quantile);
}

/* Squared errors are skewed, and their mean's logarithm much less so. A few groups tend to lack the largest errors, so
 * the scatter gets that of one more group with none and one with twice the mean, and the logarithm's bias is added. */
static void find_root_interval(double ends[2], estimate found, double quantile)
{
    double relative = found.mean > 0 ? found.variance / found.mean / found.mean : 0;
    relative += 2 / (found.groups * found.groups);
    double spread = quantile * sqrt(relative);
    ends[0] = sqrt(found.mean * exp(-spread));
    ends[1] = sqrt(found.mean * exp(spread + relative));
}

static kiln_status find_ends(double ends[2], const cli_subset *rows, const uint32_t *group_of, uint32_t count,
                             const double *weights, const double *predictions, bool is_regression)
{
    group_sum *sums = NULL;
    KILN_TRY(KN_NEW(sums, count));
    double squared_weights = 0;
    for (uint64_t row = 0; row < rows->data.rows; row++) {
        double weight = weights ? weights[row] : 1;
        double error = predictions[row] - rows->labels[row];
        sums[group_of[row]].weight += weight;
        sums[group_of[row]].value += weight * (is_regression ? error * error : error == 0);
        squared_weights += weight * weight;
    }
    estimate found = estimate_from(sums, count, squared_weights);
    free(sums);
    if (is_regression)
        find_root_interval(ends, found, student_quantile(found.groups - 1));
    else if (count == rows->data.rows)
        find_wilson_interval(ends, found.mean, found.rows, normal_quantile);
    else
        find_share_interval(ends, found, student_quantile(found.groups - 1));
    return KILN_OK;
}

/* Gives the 95% interval of the accuracy, or for a regression of the root mean squared error. The rows of a group do
 * not count as independent, so both ends are NaN for a single group. `weights` may be NULL. */
static kiln_status find_interval(double ends[2], const cli_subset *rows, const double *weights,
                                 const double *predictions, bool is_regression)
{
    ends[0] = ends[1] = (double)NAN;
    uint32_t *group_of = NULL;
    KILN_TRY(KN_NEW(group_of, rows->data.rows));
    uint32_t count = 0;
    kiln_status status = cli_number_groups(group_of, &count, rows->groups, (uint32_t)rows->data.rows);
    if (status == KILN_OK && count > 1)
        status = find_ends(ends, rows, group_of, count, weights, predictions, is_regression);
    free(group_of);
    return status;
}

/* Scores a constant guess, which is the mean of the training labels or their commonest class. */
static kiln_status score_guess(kiln_svm_score *score, const cli_subset *held_out, const cli_subset *trained,
                               bool is_regression)
{
    cli_value_counts counts = {0};
    kiln_status status = cli_count_values(&counts, trained->labels, (size_t)trained->data.rows);
    double guess = 0;
    for (size_t i = 0; i < counts.count; i++) {
        if (is_regression)
            guess += counts.values[i] * ((double)counts.sizes[i] / (double)trained->data.rows);
        else if (counts.sizes[i] == counts.largest)
            guess = counts.values[i];
    }
    cli_value_counts_release(&counts);
    KILN_TRY(status);

    double *guesses = NULL;
    KILN_TRY(KN_NEW(guesses, held_out->data.rows));
    for (uint64_t row = 0; row < held_out->data.rows; row++)
        guesses[row] = guess;
    status = kiln_svm_score_predictions(score, guesses, held_out->labels, held_out->weights, held_out->data.rows);
    free(guesses);
    return status;
}

static kiln_status print_interval(const cli_results *results, const cli_subset *rows, const double *weights,
                                  bool is_regression)
{
    double ends[2];
    KILN_TRY(find_interval(ends, rows, weights, results->predictions, is_regression));
    if (isnan(ends[0]))
        printf(", with no interval, since the rows are one group; ");
    else if (is_regression)
        printf(", 95%% interval %g to %g; ", ends[0], ends[1]);
    else
        printf(", 95%% interval %.4g%% to %.4g%%; ", 100 * ends[0], 100 * ends[1]);
    return KILN_OK;
}

kiln_status cli_print_held_out_score(const cli_results *results, const cli_subset *held_out, const cli_subset *trained)
{
    bool is_regression = kiln_svm_is_regression(results->info->type);
    size_t rows = results->rows;
    kiln_svm_score score;
    kiln_svm_score guess;
    KILN_TRY(kiln_svm_score_predictions(&score, results->predictions, held_out->labels, held_out->weights, rows));
    KILN_TRY(score_guess(&guess, held_out, trained, is_regression));
    if (is_regression)
        printf("Held-out root mean squared error = %g on %zu rows", sqrt(score.mean_squared_error), rows);
    else
        printf("Held-out accuracy = %.4g%% (%.0f/%zu)", 100 * score.accuracy, score.accuracy * (double)rows, rows);
    KILN_TRY(print_interval(results, held_out, NULL, is_regression));
    if (is_regression)
        printf("always the mean would give %g\n", sqrt(guess.mean_squared_error));
    else
        printf("always the commonest class would give %.4g%%\n", 100 * guess.accuracy);
    if (!held_out->weights)
        return KILN_OK;
    printf("Held-out balanced accuracy = %.4g%%", 100 * score.weighted_accuracy);
    KILN_TRY(print_interval(results, held_out, held_out->weights, false));
    printf("any one class would give %.4g%%\n", 100 * guess.weighted_accuracy);
    return KILN_OK;
}
