#include "auc.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>

typedef struct ranked_row {
    double score; /* It is first, for kn_compare_doubles. */
    bool is_positive;
} ranked_row;

typedef struct ranking {
    const cli_results *results;
    size_t *rows;   /* class by class, in the model's order */
    size_t *starts; /* of each class among those, and then their end */
    ranked_row *ranked;
} ranking;

/* The share of the pairs of a positive and a negative row that are in the right order, where a tie counts as half. */
static double area_of(ranked_row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, kn_compare_doubles);
    double right = 0;
    double seen[2] = {0, 0}; /* the negative rows, and the positive */
    for (size_t start = 0, end = 0; start < count; start = end) {
        double tied[2] = {0, 0};
        for (; end < count && (end == start || rows[end].score == rows[start].score); end++)
            tied[rows[end].is_positive]++;
        right += tied[1] * (seen[0] + tied[0] / 2);
        seen[0] += tied[0];
        seen[1] += tied[1];
    }
    return right / (seen[0] * seen[1]);
}

/* Row r has the score scores[r * stride], which should be higher for the positive class. */
static double area_between(const ranking *job, size_t positive, size_t negative, const double *scores, size_t stride)
{
    size_t count = 0;
    for (unsigned side = 0; side < 2; side++) {
        size_t own = side ? positive : negative;
        for (size_t i = job->starts[own]; i < job->starts[own + 1]; i++)
            job->ranked[count++] = (ranked_row){scores[job->rows[i] * stride], side == 1};
    }
    return area_of(job->ranked, count);
}

static double mean_area(const ranking *job, const kiln_svm_model_info *info)
{
    const cli_results *results = job->results;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0, pair = 0; i < info->classes; i++) {
        for (size_t j = i + 1; j < info->classes; j++, pair++) {
            if (job->starts[i] == job->starts[i + 1] || job->starts[j] == job->starts[j + 1])
                continue;
            count++;
            if (results->probabilities)
                sum += area_between(job, i, j, results->probabilities + i, info->classes) / 2 +
                       area_between(job, j, i, results->probabilities + j, info->classes) / 2;
            else
                sum += area_between(job, i, j, results->decisions + pair, info->pairs);
        }
    }
    return count > 0 ? sum / (double)count : (double)NAN;
}

kiln_status cli_find_auc(double *auc, const cli_results *results, const double *labels)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(results->model);
    *auc = (double)NAN;
    if (info->classes > CLI_MOST_AUC_CLASSES || !(results->probabilities || results->decisions))
        return KILN_OK;
    ranking job = {.results = results};
    KILN_TRY(KN_NEW(job.rows, (uint64_t)results->rows + info->classes + 1));
    job.starts = job.rows + results->rows;
    for (size_t i = 0, count = 0; i < info->classes; job.starts[++i] = count)
        for (size_t row = 0; row < results->rows; row++)
            if (labels[row] == info->labels[i])
                job.rows[count++] = row;
    kiln_status status = KN_NEW(job.ranked, results->rows);
    if (status == KILN_OK)
        *auc = mean_area(&job, info);
    free(job.ranked);
    free(job.rows);
    return status;
}
