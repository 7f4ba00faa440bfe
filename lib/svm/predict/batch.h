/* What the two families' ways of predicting a batch have in common. */
#ifndef KN_SVM_PREDICT_BATCH_H
#define KN_SVM_PREDICT_BATCH_H

#include "svm/predict/predictor.h"

/* Gives the memory that a batch may take. */
uint64_t kn_batch_budget(const kiln_svm_predictor *predictor);

/* These give the memory that a sample takes, besides its point and its sums. */
uint64_t kn_cpu_bytes_per_sample(const kiln_svm_predictor *predictor);
uint64_t kn_gpu_bytes_per_sample(const kiln_svm_predictor *predictor, bool probabilities);

/* These do the work of kn_queue_batch, once that has completed the outputs. */
kiln_status kn_queue_cpu_batch(kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results);
kiln_status kn_queue_gpu_batch(kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results);

/* Queues the write of a batch's contents, if it has any. */
kiln_status kn_queue_contents(const kiln_svm_predictor *predictor, kn_span contents);

/* These are the arguments for DECIDE_PARAMETERS. */
#define KN_DECIDE_ARGS(predictor, results)                                                                     \
    kiln_arg_buffer((results)->labels), kiln_arg_buffer((results)->values), KN_ARG_STRUCT((results)->outputs), \
        kiln_arg_u32((predictor)->samples.count), kiln_arg_u32((predictor)->pitch),                            \
        kiln_arg_buffer((predictor)->sums), kiln_arg_buffer((predictor)->store.pool),                          \
        kiln_arg_buffer((predictor)->scratch), kiln_arg_buffer((predictor)->pairs),                            \
        kiln_arg_buffer((predictor)->class_labels), kiln_arg_buffer((predictor)->marks),                       \
        kiln_arg_buffer((predictor)->lists), kiln_arg_buffer((predictor)->terms), kiln_arg_buffer((results)->refused)

#endif
