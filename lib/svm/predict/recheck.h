/* Predicting on the host what the device's floats leave in doubt: a decision that is too close to zero for its sign to
 * be sure, and any value of a model whose terms cancel too far. */
#ifndef KN_SVM_PREDICT_RECHECK_H
#define KN_SVM_PREDICT_RECHECK_H

#include "svm/predict/expansion.h"

typedef struct kn_rechecker {
    const kn_exact_model *exact;
    kn_pair_weights *weights; /* There is one for each pair. */
    kn_pair_weights heaviest; /* The greatest of each field among the pairs. */
    double steepest;          /* The greatest error of a probability, for each unit of error in a kernel value. */
    double value_limit;       /* The error that a decision value may have. */
    size_t threads;
} kn_rechecker;

/* Takes over the expansion's pair weights, which the caller later frees. `exact` must outlive the rechecker. */
void kn_rechecker_init(kn_rechecker *rechecker, const kn_exact_model *exact, kn_expansion *expansion, size_t threads);

/* Tells whether the device's decision values are too coarse to give out, for a sample with this error. */
static inline bool kn_values_are_coarse(const kn_rechecker *rechecker, kn_pair_weights weights, kn_float_error error)
{
    return !(error.typical * weights.length <= rechecker->value_limit);
}

/* A sample that the host may have to predict again. */
typedef struct kn_uncertain_sample {
    uint64_t row;      /* Its row in the data. */
    uint64_t position; /* Its row in the outputs. */
    kn_float_error error;
    bool is_close;     /* Rounding may have decided its label. */
    double *decisions; /* The device's decision for each pair, which the host corrects in place. */
} kn_uncertain_sample;

/* A prediction from host memory. It covers the `count` rows that `rows` lists, or if that is NULL the first `count`. */
typedef struct kn_prediction {
    const kiln_svm_data *data;
    const uint32_t *rows;
    uint64_t count;
    bool by_probability;
    double *labels;
    double *values; /* These get the decision values or the probabilities. */
} kn_prediction;

static inline bool kn_needs_values(const kn_rechecker *rechecker, const kn_prediction *wanted)
{
    return wanted->values || wanted->by_probability || kiln_svm_is_regression(rechecker->exact->model->type);
}

/* Predicts these samples on the host, and overwrites their outputs. */
kiln_status kn_recheck(const kn_rechecker *rechecker, const kn_prediction *wanted, const kn_uncertain_sample *uncertain,
                       size_t count);

#endif
