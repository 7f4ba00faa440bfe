/* Rows of index:value pairs, as LIBSVM's data and model files hold them. */
#ifndef KN_SVM_DATA_SPARSE_H
#define KN_SVM_DATA_SPARSE_H

#include "base/scanner.h"

#include <kiln/svm.h>

/* Start from {0}. The indices are those of the file. */
typedef struct kn_sparse {
    kn_bytes row_starts; /* uint64_t; one more than the rows, once there is a row */
    kn_bytes indices;    /* int32_t */
    kn_bytes values;     /* double */
    uint64_t rows;
    uint64_t columns; /* the highest index, plus one */
} kn_sparse;

/* Adds a value to the row that is being built. Indices must ascend. */
void kn_sparse_add(kn_sparse *sparse, int32_t index, double value);
kiln_status kn_sparse_end_row(kn_sparse *sparse);

/* These two are the quick way to add a row: reserve room for at most `most` values, write some there with ascending
 * indices, and commit their count. Unused room stays reserved, so a first call with the total allocates once. */
typedef struct kn_sparse_room {
    int32_t *indices;
    double *values;
} kn_sparse_room;

kiln_status kn_sparse_reserve(kn_sparse *sparse, kn_sparse_room *room, uint64_t most);
kiln_status kn_sparse_commit_row(kn_sparse *sparse, size_t count);

/* Commits all the rows of an empty kn_sparse at once, after the caller has filled `row_starts` and the room. */
void kn_sparse_commit_rows(kn_sparse *sparse);

/* Adds the rest of the scanner's line as a row. Indices may come in any order, and qid: fields are dropped. */
kiln_status kn_sparse_scan_row(kn_sparse *sparse, kn_scanner *scanner);

/* Prints a row as a whole line, after its label or its coefficients. */
void kn_sparse_print_line(kn_bytes *text, const double *numbers, size_t count, const kn_sparse *sparse, uint64_t row);

/* The view is valid until the rows change. */
kiln_svm_data kn_sparse_view(const kn_sparse *sparse);

void kn_sparse_release(kn_sparse *sparse);

#endif
