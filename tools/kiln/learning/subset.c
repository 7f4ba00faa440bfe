#include "subset.h"
#include "confusion.h"

#include "base/arith.h"
#include "svm/data.h"
#include "svm/folds.h"

#include <string.h>

kiln_status cli_census_take(cli_census *census, const cli_subset *subset)
{
    size_t rows = (size_t)subset->data.rows;
    KILN_TRY(KN_NEW(census->labels, rows));
    KILN_TRY(KN_NEW(census->class_of, rows));
    census->count = cli_sort_distinct(memcpy(census->labels, subset->labels, rows * sizeof(double)), rows);
    KILN_TRY(KN_NEW(census->sizes, census->count));
    for (size_t row = 0; row < rows; row++) {
        census->class_of[row] = (uint32_t)cli_place_among(census->labels, census->count, subset->labels[row]);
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

static kiln_status copy_rows(cli_subset *to, const cli_subset *all, const uint32_t *part_of, bool of_first)
{
    for (uint64_t row = 0; row < all->data.rows; row++) {
        if ((part_of[row] == 0) != of_first)
            continue;
        KILN_TRY(kn_svm_check_row(&all->data, row));
        KILN_TRY(kn_svm_copy_row(&to->features, &all->data, row));
        kn_bytes_append(&to->own_labels, &all->labels[row], sizeof(double));
    }
    to->data = kn_sparse_view(&to->features);
    to->labels = (const void *)to->own_labels.data;
    return kn_bytes_status(&to->own_labels);
}

kiln_status cli_subset_split(cli_subset *first, cli_subset *rest, const cli_subset *all, uint32_t parts,
                             bool has_classes, uint64_t seed)
{
    uint32_t *part_of = NULL;
    KILN_TRY(KN_NEW(part_of, all->data.rows));
    cli_census census = {0};
    kiln_status status = has_classes ? cli_census_take(&census, all) : KILN_OK;
    if (status == KILN_OK)
        status = kn_deal_folds(part_of, census.class_of, (uint32_t)all->data.rows, (uint32_t)census.count, parts, seed);
    if (status == KILN_OK)
        status = copy_rows(first, all, part_of, true);
    if (status == KILN_OK && rest)
        status = copy_rows(rest, all, part_of, false);
    cli_census_release(&census);
    free(part_of);
    return status;
}

kiln_status cli_subset_balance(cli_subset *subset)
{
    KILN_TRY(KN_NEW(subset->weights, subset->data.rows));
    cli_census census = {0};
    kiln_status status = cli_census_take(&census, subset);
    for (uint64_t row = 0; status == KILN_OK && row < subset->data.rows; row++)
        subset->weights[row] =
            (double)subset->data.rows / (double)census.count / (double)census.sizes[census.class_of[row]];
    cli_census_release(&census);
    return status;
}

void cli_subset_release(cli_subset *subset)
{
    kn_sparse_release(&subset->features);
    free(subset->own_labels.data);
    free(subset->weights);
    *subset = (cli_subset){0};
}
