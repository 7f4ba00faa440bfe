/* Building sparse samples with their labels, and reading the rows of samples in any layout. */
#ifndef CLI_SHEETS_ROWS_H
#define CLI_SHEETS_ROWS_H

#include "base/memory.h"

#include <kiln/svm_data.h>

/* Start from {0}. A column is a feature index, so column 0 is usually empty. */
typedef struct cli_rows {
    kn_bytes row_starts; /* uint64_t; one more than the rows, once there is a row */
    kn_bytes indices;    /* int32_t */
    kn_bytes values;     /* double */
    kn_bytes labels;     /* double */
    uint64_t count;
    uint64_t columns;
} cli_rows;

/* Adds a value to the row that is being built. Its indices must ascend. */
void cli_rows_add(cli_rows *rows, int32_t index, double value);
kiln_status cli_rows_end_row(cli_rows *rows, double label);

/* The view is valid until the rows change. */
kiln_svm_data cli_rows_view(const cli_rows *rows);
void cli_rows_release(cli_rows *rows);

/* The values of a row are those from `first` up to `end`. */
typedef struct cli_span {
    uint64_t first;
    uint64_t end;
} cli_span;

static inline cli_span cli_span_of_row(const kiln_svm_data *data, uint64_t row)
{
    if (data->row_starts)
        return (cli_span){data->row_starts[row], data->row_starts[row + 1]};
    return (cli_span){row * data->columns, (row + 1) * data->columns};
}

static inline double cli_value_at(const kiln_svm_data *data, uint64_t at)
{
    return data->type == KILN_F32 ? (double)((const float *)data->values)[at] : ((const double *)data->values)[at];
}

static inline int32_t cli_index_at(const kiln_svm_data *data, cli_span row, uint64_t at)
{
    return data->first_index + (data->row_starts ? data->indices[at] : (int32_t)(at - row.first));
}

static inline uint64_t cli_highest_index(const kiln_svm_data *data)
{
    return data->columns > 0 ? data->columns + (uint64_t)data->first_index - 1 : 0;
}

static inline bool cli_is_class_label(double label)
{
    return label >= INT32_MIN && label <= INT32_MAX && label == (int32_t)label;
}

#endif
