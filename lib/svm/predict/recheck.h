/* Predicting on the host what the device's floats leave in doubt: a decision that is too close to zero for its sign to
 * be sure, and any value of a model whose terms cancel too far. */
#ifndef KN_SVM_PREDICT_RECHECK_H
#define KN_SVM_PREDICT_RECHECK_H

#include "svm/predict/exact_model.h"
#include "svm/predict/expansion.h"

typedef struct kn_rechecker {
    kn_exact_model exact;
    kn_pair_weights *weights; /* for each pair */
    kn_pair_weights heaviest; /* the greatest of each */
    double steepest;          /* the most that a probability can be off by, for each unit of error in a kernel value */
    double value_limit;       /* the error that a decision value is allowed */
} kn_rechecker;

/* Takes the weights. The model must outlive the rechecker. Release it whether or not this succeeds. */
kiln_status kn_rechecker_init(kn_rechecker *rechecker, const kn_libsvm_model *model, kn_expansion *expansion);
void kn_rechecker_release(kn_rechecker *rechecker);

/* Whether the device's decision values are too coarse to give out, for a sample with this error. */
static inline bool kn_values_are_coarse(const kn_rechecker *rechecker, kn_pair_weights weights, kn_float_error error)
{
    return !(error.typical * weights.length <= rechecker->value_limit);
}

/* A sample to look at again. */
typedef struct kn_doubt {
    uint64_t row;   /* of the data */
    uint64_t place; /* in the outputs */
    kn_float_error error;
    bool is_close;     /* rounding may have decided its label */
    double *decisions; /* the device's, for each pair, which are mended in place */
} kn_doubt;

/* A prediction from host memory, of rows rows[0] ... or with NULL of the first `count`. */
typedef struct kn_prediction {
    const kiln_svm_data *data;
    const uint32_t *rows;
    uint64_t count;
    bool by_probability;
    double *labels;
    double *values; /* decisions or probabilities */
} kn_prediction;

static inline bool kn_needs_values(const kn_rechecker *rechecker, const kn_prediction *wanted)
{
    return wanted->values || wanted->by_probability || kiln_svm_is_regression(rechecker->exact.model->type);
}

/* Writes the outputs of these samples anew. */
kiln_status kn_recheck(const kn_rechecker *rechecker, const kn_prediction *wanted, const kn_doubt *doubts,
                       size_t count);

#endif
