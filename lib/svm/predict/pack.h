/* Cutting samples that are in host memory into batches, and making points of them. */
#ifndef KN_SVM_PREDICT_PACK_H
#define KN_SVM_PREDICT_PACK_H

#include "svm/predict/predictor.h"

/* The rows of a prediction that the device works on at one time. Set the first four fields, and zero the rest. */
typedef struct kn_host_batch {
    kiln_svm_predictor *predictor;
    const kn_prediction *wanted;
    kn_batch_memory *memory;
    uint64_t first;
    uint32_t count;
    uint64_t quads;   /* The most quads that the rows' values take. */
    svm_point *table; /* The values of the points follow this, so that both go in one write. */
    kn_span contents;
    kn_uncertain_sample *samples;
    double worst_error; /* The greatest error of a kernel value of any of the rows. */
} kn_host_batch;

/* Gives the row of the data that is the batch's sample `i`. */
static inline uint64_t kn_row_in_batch(const kn_host_batch *own, uint32_t i)
{
    return own->wanted->rows ? own->wanted->rows[own->first + i] : own->first + i;
}

/* Takes as many rows as a batch may have, and makes their points. It sets `count` whether or not it succeeds. */
kiln_status kn_pack_batch(kn_host_batch *own);

/* Gives this much of the staging memory, which loses its contents. */
kiln_status kn_stage(void **memory, kn_bytes *staging, uint64_t bytes);

#endif
