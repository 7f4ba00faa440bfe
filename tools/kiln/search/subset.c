#include "subset.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>

/* A matrix may hold values that are not finite. They are refused here, where their row is still that of the file. */
static kiln_status copy_row(cli_rows *to, const cli_subset *from, uint64_t row)
{
    cli_span span = cli_span_of_row(&from->data, row);
    for (uint64_t at = span.first; at < span.end; at++) {
        int32_t index = cli_index_at(&from->data, span, at);
        double value = cli_value_at(&from->data, at);
        if (!isfinite(value))
            return KN_INVALID("svm: row %" PRIu64 ", column %" PRId32 " (counting from 0) is %s; values must be finite",
                              row, index - from->data.first_index, kn_number(value).text);
        if (value != 0)
            cli_rows_add(to, index, value);
    }
    return cli_rows_end_row(to, from->labels[row]);
}

kiln_status cli_subset_pick(cli_subset *to, const cli_subset *from, const bool *marks, bool side)
{
    bool has_own = to->own.count > 0;
    for (uint64_t row = 0; !has_own && row < from->data.rows; row++)
        if (marks[row] == side)
            KILN_TRY(copy_row(&to->own, from, row));
    to->data = cli_rows_view(&to->own);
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
    cli_value_counts counts = {0};
    kiln_status status = cli_count_values(&counts, subset->labels, (size_t)subset->data.rows);
    for (uint64_t row = 0; status == KILN_OK && row < subset->data.rows; row++)
        subset->weights[row] =
            (double)subset->data.rows / (double)counts.count / (double)counts.sizes[counts.value_of[row]];
    cli_value_counts_release(&counts);
    return status;
}

void cli_subset_release(cli_subset *subset)
{
    cli_rows_release(&subset->own);
    free(subset->copies);
    free(subset->groups);
    free(subset->times);
    free(subset->weights);
    *subset = (cli_subset){0};
}
