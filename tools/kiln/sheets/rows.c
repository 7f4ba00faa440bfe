#include "rows.h"

#include "base/arith.h"

void cli_rows_add(cli_rows *rows, int32_t index, double value)
{
    kn_bytes_append(&rows->indices, &index, sizeof index);
    kn_bytes_append(&rows->values, &value, sizeof value);
    rows->columns = KN_MAX(rows->columns, (uint64_t)index + 1);
}

kiln_status cli_rows_end_row(cli_rows *rows, double label)
{
    if (rows->count++ == 0)
        kn_bytes_append(&rows->row_starts, &(uint64_t){0}, sizeof(uint64_t));
    kn_bytes_append(&rows->row_starts, &(uint64_t){rows->indices.size / sizeof(int32_t)}, sizeof(uint64_t));
    kn_bytes_append(&rows->labels, &label, sizeof label);
    KILN_TRY(kn_bytes_status(&rows->row_starts));
    KILN_TRY(kn_bytes_status(&rows->indices));
    KILN_TRY(kn_bytes_status(&rows->values));
    return kn_bytes_status(&rows->labels);
}

kiln_svm_data cli_rows_view(const cli_rows *rows)
{
    static const uint64_t no_rows[] = {0};
    const void *row_starts = rows->count ? (const void *)rows->row_starts.data : no_rows;
    kiln_svm_data view = kiln_svm_sparse(KILN_F64, rows->values.data, (const void *)rows->indices.data, row_starts,
                                         rows->count, rows->columns);
    view.first_index = 0;
    return view;
}

void cli_rows_release(cli_rows *rows)
{
    free(rows->row_starts.data);
    free(rows->indices.data);
    free(rows->values.data);
    free(rows->labels.data);
    *rows = (cli_rows){0};
}
