/* The structs and constants that the gpu family's prediction shares with the host. */
#ifndef KN_CL_SVM_PREDICT_LAYOUT_H
#define KN_CL_SVM_PREDICT_LAYOUT_H

#include "svm/layout_gpu.h"

/* A run is the terms of one pair whose support vectors lie in one stripe of this many. */
#define SVM_STRIPE 128

typedef struct svm_run {
    uint32_t first; /* The run's first term. */
    uint32_t count;
    uint32_t total; /* The row of the totals that gets its sum. */
    uint32_t stripe;
} svm_run;

#define SVM_RUN_COLUMNS 64 /* This many neighbouring work-items share a run, if the batch is that wide. */
#define SVM_THIN_SAMPLES 8 /* A work-item of svm_thin_dense takes this many samples. */

/* The votes and the coupling keep their state in rows of scratch. A tally has three rows for each class, with a column
 * for each sample. The coupling has a row for each class and three more, with `span` columns for each sample. */
#define SVM_TALLY_ROWS 3
#define SVM_COUPLING_ROWS 3

#endif
