/* The frame in which samples become points: only the features that occur, scaled to the kernel's width, and centred
 * where that changes no result. All that happens in double, so that 10000 and 10001 keep their difference. */
#ifndef KN_SVM_KERNEL_FRAME_H
#define KN_SVM_KERNEL_FRAME_H

#include "svm/kernel/device.h"
#include "svm/kernel/exact.h"
#include "svm/kernel/survey.h"

typedef struct kn_frame {
    const kn_survey *survey;
    svm_function function;
    bool has_outside;  /* a last feature has the length of all that the survey has not seen, so that it counts */
    double *centre;    /* for each feature; NULL for sparse points with no centred feature */
    uint32_t *centred; /* the features that are, ascending */
    uint32_t centred_count;
    bool is_whole;        /* all the sparse values so far are small whole numbers, whose distances have no error */
    double scale;         /* a power of two, so that scaling is exact */
    double greatest_norm; /* squared, that a point may have */
    double *row;          /* working space */
} kn_frame;

/* Chooses the layout for the data that was surveyed, and centres it on the rows that will be points: rows[0] ..., or
 * for prediction, with NULL, the first `count`. The survey must outlive the frame. Release the frame whether or not
 * this succeeds. */
kiln_status kn_frame_fit(kn_frame *frame, const kn_survey *survey, const kiln_svm_data *data, kn_svm_kernel kernel,
                         const kn_kernels *kernels, const uint32_t *rows, uint32_t count);
void kn_frame_release(kn_frame *frame);

/* Takes in the greatest norm among the points that were made. It settles how distances are found, and how long another
 * point may be before a kernel value, times `weight`, overflows. */
void kn_frame_settle(kn_frame *frame, double norm, double weight);

static inline bool kn_frame_is_sparse(const kn_frame *frame)
{
    return frame->function.layout == SVM_NARROW || frame->function.layout == SVM_WIDE;
}

/* The most that a row with this many values takes. */
uint64_t kn_frame_quads(const kn_frame *frame, uint64_t values);

/* Writes a row's values, and gives the number of its entries and its squared length. */
kiln_status kn_frame_write(kn_frame *frame, void *to, uint32_t *count, double *norm, const kiln_svm_data *data,
                           uint64_t row);

/* Fails, since this row is too long. */
kiln_status kn_frame_refuse(const kn_frame *frame, const kiln_svm_data *data, uint64_t row);
kiln_status kn_refuse_overflow(bool is_polynomial, const kiln_svm_data *data, uint64_t row);

/* Of the kernel value between points of these squared lengths, which have up to `terms` features in common. */
kn_float_error kn_frame_error(const kn_frame *frame, double norm, double other_norm, uint64_t terms);

#endif
