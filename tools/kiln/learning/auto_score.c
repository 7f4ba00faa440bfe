#include "auto_score.h"
#include "interval.h"

#include "svm/data/score.h"

#include <math.h>
#include <stdio.h>

/* The mean of the labels, or the commonest class. */
static kiln_status find_guess(double *guess, const cli_subset *rows, bool is_regression)
{
    cli_census census = {0};
    kiln_status status = cli_census_take(&census, rows->labels, (size_t)rows->data.rows);
    *guess = 0;
    for (size_t i = 0; i < census.count; i++) {
        if (is_regression)
            *guess += census.labels[i] * ((double)census.sizes[i] / (double)rows->data.rows);
        else if (census.sizes[i] == census.largest)
            *guess = census.labels[i];
    }
    cli_census_release(&census);
    return status;
}

static kiln_status score_guess(kiln_svm_score *score, const cli_subset *held_out, const cli_subset *trained,
                               bool is_regression)
{
    double guess = 0;
    KILN_TRY(find_guess(&guess, trained, is_regression));
    double *guesses = NULL;
    KILN_TRY(KN_NEW(guesses, held_out->data.rows));
    for (uint64_t row = 0; row < held_out->data.rows; row++)
        guesses[row] = guess;
    *score = kn_svm_score(guesses, held_out->labels, held_out->weights, held_out->data.rows);
    free(guesses);
    return KILN_OK;
}

static kiln_status print_interval(const cli_results *results, const cli_subset *rows, const double *weights,
                                  bool is_regression)
{
    double ends[2];
    KILN_TRY(cli_find_interval(ends, rows, weights, results->predictions, is_regression));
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
    bool is_regression = kiln_svm_is_regression(kiln_svm_model_describe(results->model)->type);
    size_t rows = results->rows;
    kiln_svm_score score = kn_svm_score(results->predictions, held_out->labels, held_out->weights, rows);
    kiln_svm_score guess;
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
