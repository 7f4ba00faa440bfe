/* The way back from parsed LIBSVM data to its text, for round trips. */
#ifndef KILN_TEST_DATA_TEXT_H
#define KILN_TEST_DATA_TEXT_H

#include "svm/data/libsvm_data.h"

static inline void print_libsvm_data(kn_bytes *text, const kn_libsvm_data *data)
{
    const double *labels = (const void *)data->labels.data;
    for (uint64_t row = 0; row < data->features.rows; row++)
        kn_sparse_print_line(text, &labels[row], 1, &data->features, row);
}

#endif
