/* Reading the caller's samples, in any of their forms. */
#ifndef KN_SVM_DATA_DATA_H
#define KN_SVM_DATA_DATA_H

#include "svm/data/sparse.h"

#include <kiln/svm.h>

/* Copies the caller's struct, and checks its layout. The values are checked as they are used. */
kiln_status kn_svm_take_data(const char *op, kiln_svm_data *taken, const kiln_svm_data *given);

static inline double kn_svm_value(const kiln_svm_data *data, uint64_t at)
{
    return data->type == KILN_F32 ? (double)((const float *)data->values)[at] : ((const double *)data->values)[at];
}

/* The values of a row are those from `first` up to `end`. */
typedef struct kn_svm_row {
    uint64_t first;
    uint64_t end;
} kn_svm_row;

static inline kn_svm_row kn_svm_row_of(const kiln_svm_data *data, uint64_t row)
{
    if (data->row_starts)
        return (kn_svm_row){data->row_starts[row], data->row_starts[row + 1]};
    return (kn_svm_row){row * data->columns, (row + 1) * data->columns};
}

/* Gives the number of values that the data holds, zeros included. */
static inline uint64_t kn_svm_stored(const kiln_svm_data *data)
{
    return data->rows ? kn_svm_row_of(data, data->rows - 1).end - kn_svm_row_of(data, 0).first : 0;
}

/* Gives the feature index, as a model file has it, of the value at `at`. */
static inline int32_t kn_svm_index(const kiln_svm_data *data, kn_svm_row row, uint64_t at)
{
    return data->first_index + (data->row_starts ? data->indices[at] : (int32_t)(at - row.first));
}

/* Writes the `count` values from `at` on. */
void kn_svm_widen(double *to, const kiln_svm_data *data, uint64_t at, size_t count);

/* Fails, naming the row and the column, if the row has a value that is not finite. */
kiln_status kn_svm_check_row(const kiln_svm_data *data, uint64_t row);

/* Appends a row's values other than 0, with the indices of a model file. */
kiln_status kn_svm_copy_row(kn_sparse *to, const kiln_svm_data *data, uint64_t row);

/* The value of greatest magnitude so far, by which a message names the feature that is to blame. */
typedef struct kn_largest {
    int32_t index;
    double value;
} kn_largest;

void kn_svm_note_largest(kn_largest *largest, const kiln_svm_data *data, uint64_t row);

/* An explicit zero equals an absent value. */
bool kn_svm_rows_equal(const kiln_svm_data *data, uint64_t one, uint64_t other);

/* Gives the serial number of a row of a precomputed kernel's training data. It has not been checked. */
double kn_svm_serial(const kiln_svm_data *data, uint64_t row);

#endif
