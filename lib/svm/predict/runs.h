/* The order in which the gpu family adds up a model's terms. Each pair's list is cut into runs, which work-items add
 * side by side, and the totals of the runs are then merged. The order follows from the model and the group size alone,
 * so a sample's result does not depend on its batch. A wide batch takes a large model a chunk of vectors at a time. */
#ifndef KN_SVM_PREDICT_RUNS_H
#define KN_SVM_PREDICT_RUNS_H

#include "svm/predict/expansion.h"

#include "svm/predict_layout.h"

/* Consecutive support vectors, and the runs that weight them. */
typedef struct kn_model_chunk {
    uint32_t first_vector;
    uint32_t vector_count;
    uint32_t first_run;
    uint32_t run_count;
    /* These ask for the chunk's kernel rows. They are as many as the first chunk's, so that one plan serves all. */
    kiln_buffer *requests;
} kn_model_chunk;

typedef struct kn_runs {
    kiln_buffer *runs; /* It holds every svm_run, by ascending stripe. */
    uint32_t longest_run;
    /* An svm_list of each pair's totals. This is NULL if each pair is one run, whose total is then its sum. */
    kiln_buffer *merges;
    uint32_t longest_merge;
    kn_model_chunk whole;
    kn_model_chunk *chunks; /* This is NULL if the whole model is no larger than a chunk. */
    size_t chunk_count;
} kn_runs;

/* `chunk_vectors` is the most that a chunk may have. Release the runs whether or not this succeeds. */
kiln_status kn_runs_init(kn_runs *runs, const kn_svm_device *device, const kn_expansion *expansion,
                         uint32_t chunk_vectors);
void kn_runs_release(kn_runs *runs);

#endif
