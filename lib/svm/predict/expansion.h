/* A model's decision functions as kernel expansions: a set of vectors, and for each pair of classes a list of terms
 * that weight them. */
#ifndef KN_SVM_PREDICT_EXPANSION_H
#define KN_SVM_PREDICT_EXPANSION_H

#include "svm/kernel/device.h"
#include "svm/kernel/stats.h"
#include "svm/predict/exact_model.h"

/* These say how the errors of kernel values add up in a pair's sum. */
typedef struct kn_pair_weights {
    double length;     /* The Euclidean norm of the weights. */
    double error_gain; /* The result of kn_error_gain for the weights. */
} kn_pair_weights;

typedef struct kn_expansion {
    kiln_svm_data vectors; /* These are the model's vectors, or a view of `own_vectors`. */
    kn_sparse own_vectors;
    kn_bytes lists; /* An svm_list for each pair. */
    kn_bytes terms; /* The svm_term of every list. */
    kn_bytes pair_weights;
    double total;   /* The sum of the weights' magnitudes in the list that is being made. */
    double squares; /* The sum of their squares. */
    uint32_t longest_list;
    double weight; /* The sum of the weights' magnitudes in all lists. */
} kn_expansion;

/* Also collects the statistics of the vectors. A linear model becomes one vector for each pair, where that is less
 * work. Release the expansion and the statistics whether or not this succeeds. */
kiln_status kn_expand_model(kn_expansion *expansion, kn_data_stats *stats, const kn_svm_device *device,
                            const kn_exact_model *exact);
void kn_expansion_release(kn_expansion *expansion);

#endif
