#include "subset.h"
#include "confusion.h"

#include "base/arith.h"
#include "svm/data/data.h"

#include <string.h>

kiln_status cli_census_take(cli_census *census, const double *labels, size_t rows)
{
    KILN_TRY(KN_NEW(census->labels, rows));
    KILN_TRY(KN_NEW(census->class_of, rows));
    size_t count = rows > 0 ? cli_sort_distinct(memcpy(census->labels, labels, rows * sizeof(double)), rows) : 0;
    KILN_TRY(KN_NEW(census->sizes, count));
    census->count = count;
    for (size_t row = 0; row < rows; row++) {
        census->class_of[row] = (uint32_t)cli_place_among(census->labels, census->count, labels[row]);
        census->sizes[census->class_of[row]]++;
    }
    census->smallest = rows;
    for (size_t i = 0; i < census->count; i++) {
        census->smallest = KN_MIN(census->smallest, census->sizes[i]);
        census->largest = KN_MAX(census->largest, census->sizes[i]);
    }
    return KILN_OK;
}

void cli_census_release(cli_census *census)
{
    free(census->labels);
    free(census->class_of);
    free(census->sizes);
}

static kiln_status copy_rows(kn_libsvm_data *to, const cli_subset *from, const bool *marks, bool side)
{
    for (uint64_t row = 0; row < from->data.rows; row++) {
        if (marks[row] != side)
            continue;
        KILN_TRY(kn_svm_check_row(&from->data, row));
        KILN_TRY(kn_svm_copy_row(&to->features, &from->data, row));
        kn_bytes_append(&to->labels, &from->labels[row], sizeof(double));
    }
    return kn_bytes_status(&to->labels);
}

kiln_status cli_subset_pick(cli_subset *to, const cli_subset *from, const bool *marks, bool side)
{
    if (to->own.features.rows == 0)
        KILN_TRY(copy_rows(&to->own, from, marks, side));
    to->data = kn_sparse_view(&to->own.features);
    to->labels = (const void *)to->own.labels.data;
    KILN_TRY(KN_NEW(to->copies, to->data.rows));
    KILN_TRY(KN_NEW(to->groups, to->data.rows));
    if (from->times)
        KILN_TRY(KN_NEW(to->times, to->data.rows));
    for (uint64_t row = 0, taken = 0; row < from->data.rows; row++) {
        if (marks[row] != side)
            continue;
        to->copies[taken] = from->copies[row];
        to->groups[taken] = from->groups[row];
        if (from->times)
            to->times[taken] = from->times[row];
        taken++;
    }
    return KILN_OK;
}

kiln_status cli_subset_balance(cli_subset *subset)
{
    KILN_TRY(KN_NEW(subset->weights, subset->data.rows));
    cli_census census = {0};
    kiln_status status = cli_census_take(&census, subset->labels, (size_t)subset->data.rows);
    for (uint64_t row = 0; status == KILN_OK && row < subset->data.rows; row++)
        subset->weights[row] =
            (double)subset->data.rows / (double)census.count / (double)census.sizes[census.class_of[row]];
    cli_census_release(&census);
    return status;
}

void cli_subset_release(cli_subset *subset)
{
    kn_libsvm_data_release(&subset->own);
    free(subset->copies);
    free(subset->groups);
    free(subset->times);
    free(subset->weights);
    *subset = (cli_subset){0};
}
