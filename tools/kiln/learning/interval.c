#include "interval.h"

#include "base/arith.h"
#include "svm/data/folds.h"

#include <math.h>

static const double normal_quantile = 1.959963984540054; /* at 97.5% */

/* Student's quantile at 97.5%. From 3 degrees of freedom on, its expansion in their inverse is within 1%. */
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
    double variance; /* of that mean, from the scatter between the groups */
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

/* As Korn and Graubard do, it takes the number of independent rows that would have this variance. The variance is
 * mostly that of the groups with the rarer outcome. So two groups that go wholly each way are counted in, and where
 * there are few such, the count nears that of the groups. */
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

kiln_status cli_find_interval(double ends[2], const cli_subset *rows, const double *weights, const double *predictions,
                              bool is_regression)
{
    ends[0] = ends[1] = (double)NAN;
    uint32_t *group_of = NULL;
    KILN_TRY(KN_NEW(group_of, rows->data.rows));
    uint32_t count = 0;
    kiln_status status = kn_number_groups(group_of, &count, rows->groups, (uint32_t)rows->data.rows);
    if (status == KILN_OK && count > 1)
        status = find_ends(ends, rows, group_of, count, weights, predictions, is_regression);
    free(group_of);
    return status;
}
