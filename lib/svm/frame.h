/* The frame in which samples become floats: only the features that occur, centred, and scaled to the kernel's width.
 * All that happens in double, so that 10000 and 10001 keep their difference. */
#ifndef KN_SVM_FRAME_H
#define KN_SVM_FRAME_H

#include "base/error.h"

#include <kiln/svm.h>

typedef struct kn_frame {
    size_t features;
    int64_t *indices; /* of each feature, as in a model file; ascending */
    double *centre;
    double scale; /* a power of two, so that scaling is exact */
    double gamma; /* for the scaled points */
    double *row;  /* working space */
} kn_frame;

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

static inline int64_t kn_svm_index(const kiln_svm_data *data, kn_svm_row row, uint64_t at)
{
    return data->first_index + (data->row_starts ? data->indices[at] : (int64_t)(at - row.first));
}

/* Release the frame whether or not this succeeds. */
kiln_status kn_frame_fit(kn_frame *frame, const kiln_svm_data *data, double gamma);
void kn_frame_release(kn_frame *frame);

/* Writes a row as `depth` floats. If there is room, the one after the features is the length of all that the frame does
 * not have, so that this counts in distances. Gives the squared length of the result. */
kiln_status kn_frame_write(kn_frame *frame, float *point, size_t depth, double *norm, const kiln_svm_data *data,
                           uint64_t row);

#endif
