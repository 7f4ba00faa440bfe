#include "svm/data/data.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert(sizeof(kiln_svm_data) == offsetof(kiln_svm_data, columns) + sizeof(uint64_t), "it must never grow");

static kiln_status check_sparse_row(const char *op, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    if (span.end < span.first)
        return KN_INVALID("%s: row_starts falls after row %" PRIu64, op, row);
    if (span.end > span.first && (!data->indices || !data->values))
        return KN_INVALID("%s: the data's indices or values are NULL", op);
    int64_t previous = -1;
    for (uint64_t at = span.first; at < span.end; previous = data->indices[at++])
        if (data->indices[at] <= previous || (uint64_t)data->indices[at] >= data->columns)
            return KN_INVALID("%s: row %" PRIu64 " has column %" PRId32 "; columns must ascend from 0, below %" PRIu64,
                              op, row, data->indices[at], data->columns);
    return KILN_OK;
}

kiln_status kn_svm_take_data(const char *op, kiln_svm_data *taken, const kiln_svm_data *given)
{
    if (!given)
        return KN_INVALID("%s: data is NULL", op);
    *taken = kiln_svm_dense(KILN_F64, NULL, 0, 0);
    KILN_TRY(kn_take_params(op, taken, given));
    if (taken->type != KILN_F32 && taken->type != KILN_F64)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the data is %s; it must be f32 or f64", op,
                       kiln_type_name(taken->type));
    if (taken->first_index != 0 && taken->first_index != 1)
        return KN_INVALID("%s: first_index is %" PRId32 "; it must be 0 or 1", op, taken->first_index);
    if (taken->columns > (uint64_t)INT32_MAX + 1 - (uint64_t)taken->first_index)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %" PRIu64 " columns; the highest index is 2^31 - 1", op,
                       taken->columns);
    if (!taken->row_starts && taken->indices)
        return KN_INVALID("%s: the data has indices but no row_starts", op);
    if (!taken->row_starts && !taken->values && taken->rows > 0 && taken->columns > 0)
        return KN_INVALID("%s: the data's values are NULL", op);
    for (uint64_t row = 0; taken->row_starts && row < taken->rows; row++)
        KILN_TRY(check_sparse_row(op, taken, row));
    return KILN_OK;
}

void kn_svm_widen(double *to, const kiln_svm_data *data, uint64_t at, size_t count)
{
    if (count == 0)
        return;
    if (data->type == KILN_F64) {
        memcpy(to, (const double *)data->values + at, count * sizeof *to);
        return;
    }
    const float *from = (const float *)data->values + at;
    for (size_t i = 0; i < count; i++)
        to[i] = (double)from[i];
}

kiln_status kn_svm_check_row(const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++)
        if (!isfinite(kn_svm_value(data, at)))
            return KN_INVALID("svm: row %" PRIu64 ", column %" PRId32 " (counting from 0) is %s; values must be finite",
                              row, kn_svm_index(data, span, at) - data->first_index,
                              kn_number(kn_svm_value(data, at)).text);
    return KILN_OK;
}

static uint64_t skip_zeros(const kiln_svm_data *data, uint64_t at, uint64_t end)
{
    while (at < end && kn_svm_value(data, at) == 0)
        at++;
    return at;
}

bool kn_svm_rows_equal(const kiln_svm_data *data, uint64_t one, uint64_t other)
{
    kn_svm_row a = kn_svm_row_of(data, one);
    kn_svm_row b = kn_svm_row_of(data, other);
    for (uint64_t i = a.first, j = b.first;; i++, j++) {
        i = skip_zeros(data, i, a.end);
        j = skip_zeros(data, j, b.end);
        if (i == a.end || j == b.end)
            return i == a.end && j == b.end;
        if (kn_svm_index(data, a, i) != kn_svm_index(data, b, j) || kn_svm_value(data, i) != kn_svm_value(data, j))
            return false;
    }
}

double kn_svm_serial(const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    if (data->first_index != 0)
        return (double)(row + 1);
    return span.first < span.end && kn_svm_index(data, span, span.first) == 0 ? kn_svm_value(data, span.first) : 0;
}

kiln_status kn_svm_copy_row(kn_sparse *to, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++)
        if (kn_svm_value(data, at) != 0)
            kn_sparse_add(to, kn_svm_index(data, span, at), kn_svm_value(data, at));
    return kn_sparse_end_row(to);
}

void kn_svm_note_largest(kn_largest *largest, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++)
        if (fabs(kn_svm_value(data, at)) > fabs(largest->value))
            *largest = (kn_largest){kn_svm_index(data, span, at), kn_svm_value(data, at)};
}
