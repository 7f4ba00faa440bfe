/* A predictor is a model on a device. A batch of samples is one block. The predictor computes the kernel row of each
 * support vector against that block, and each pair of classes adds up its own list of those rows. */
#ifndef KN_SVM_PREDICT_PREDICTOR_H
#define KN_SVM_PREDICT_PREDICTOR_H

#include "os/os.h"
#include "svm/kernel/matrix.h"
#include "svm/model/model.h"
#include "svm/predict/recheck.h"
#include "svm/predict/runs.h"

/* Tests lower these, to reach with a small model the paths that a large one takes. */
typedef struct kn_predictor_limits {
    uint32_t chunk_vectors; /* The most support vectors whose kernel rows the gpu family holds for a wide batch. */
    uint64_t batch_bytes;
} kn_predictor_limits;

/* The host memory of one batch. */
typedef struct kn_batch_memory {
    kn_bytes points;
    kn_bytes uncertain; /* A kn_uncertain_sample for each sample. */
} kn_batch_memory;

struct kiln_svm_predictor {
    kiln_svm_predictor_params params;
    kn_predictor_limits limits;
    kn_svm_device device;
    kiln_svm_model *model; /* The predictor shares it with the caller. */
    kn_exact_model exact;
    kn_rechecker rechecker;
    kn_data_stats stats;
    kn_transform transform;
    bool is_regression;
    bool underflow_needs_host; /* Kernel values that underflow may decide a class, and the device leaves them out. */
    uint32_t classes;
    uint32_t pair_count;
    uint32_t longest_list;
    double last_serial; /* With a precomputed kernel, the highest serial number of a support vector; otherwise 0. */
    kn_points vectors;
    kn_kernel_matrix matrix;
    kn_row_store store;
    kiln_buffer *lists;
    kiln_buffer *terms;
    kn_runs runs; /* Only the gpu family has these. */
    kiln_buffer *pairs;
    kiln_buffer *class_labels;
    kiln_buffer *marks;
    kiln_buffer *features; /* These two hold the transform and the scaling, once a tensor has needed them. */
    kiln_buffer *column_scales;

    /* The fields below are for a batch, and grow with it. */
    kn_points samples;
    uint32_t most_samples; /* This is 0 until a batch has been too large for the device. */
    uint32_t planned_count;
    uint32_t planned_longest;
    uint32_t pitch;
    kiln_buffer *sums;
    kiln_buffer *scratch;
    kiln_buffer *refused;
    kiln_buffer *labels;
    kiln_buffer *values;
    kn_batch_memory memories[2]; /* The gpu family packs one batch while the device works on another. */
    kn_bytes incoming;           /* Host memory for what is read from the device. */
    kn_bytes columns;            /* The columns of the samples that the host predicts again. */
    kn_bytes decisions;          /* Their decision values. */

    /* Only the gpu family has the rest. */
    kiln_buffer *totals; /* The sums of the runs, and later the sums that were picked. */
    kiln_buffer *picked_columns;
    kiln_queue *upload_queue; /* This brings the next batch to `next_table` meanwhile. */
    kiln_buffer *next_table;
};

/* This is kiln_svm_predictor_create with limits of the caller's. */
kiln_status kn_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor, const kiln_svm_model *model,
                                const kiln_svm_predictor_params *params, kn_predictor_limits limits);

/* Gives the most terms that the pairs of one class have together. */
static inline uint64_t kn_terms_of_a_class(const kiln_svm_predictor *predictor)
{
    return (uint64_t)(predictor->classes - 1) * predictor->longest_list;
}

/* Refuses a NULL predictor, one whose queue is gone, and a model that lacks the probabilities that are needed. */
kiln_status kn_predictor_check(const kiln_svm_predictor *predictor, bool needs_probabilities);

/* Refuses dense samples whose highest feature index is below the serial number of a support vector. */
kiln_status kn_check_kernel_columns(const kiln_svm_predictor *predictor, double highest_index);

/* Gives the most samples that a batch may have, if each takes this many quads and may need probabilities. */
uint32_t kn_widest_batch(const kiln_svm_predictor *predictor, uint64_t quads, bool probabilities);

/* After a batch of `count` samples has ended with this status, tells whether to try a smaller one. If so, it frees the
 * batch's memory. */
bool kn_narrow_batches(kiln_svm_predictor *predictor, kiln_status status, uint32_t count);

/* The outputs of svm_decide. Any buffer may be NULL. */
typedef struct kn_batch_outputs {
    kiln_buffer *labels;
    kiln_buffer *values;
    kiln_buffer *refused;
    svm_outputs outputs; /* kn_queue_batch fills in the fields that depend on the model. */
} kn_batch_outputs;

/* Queues the prediction of the batch in `samples`. Any `contents` are written there first, and must last until the work
 * is done. The work also leaves `pitch` sums for each pair in the predictor. */
kiln_status kn_queue_batch(kiln_svm_predictor *predictor, kn_span contents, kn_batch_outputs results);

/* In the gpu family, queues the work that makes a tensor's rows the points of `samples`. The arguments are those that
 * svm_transform_samples has in both families. */
kiln_status kn_queue_gpu_transform(const kiln_svm_predictor *predictor, svm_transform transform, kn_args *args);

/* In the gpu family, queues a copy of the last batch's sums for these columns into `totals`, which then has `count` for
 * each pair. The columns must last until the work is done. */
kiln_status kn_queue_picking(kiln_svm_predictor *predictor, const uint32_t *columns, uint32_t count);

/* A sample of the batch, as the caller gave it but scaled. */
typedef struct kn_checked_sample {
    kiln_svm_data data;
    uint64_t row;
    uint64_t position; /* Its row in the outputs. */
} kn_checked_sample;

/* The sample must stay valid until the next call. */
typedef kiln_status (*kn_sample_getter)(void *user, kn_checked_sample *sample, uint32_t column);

/* Verifies the sums of the batch that was queued last, if the queue is verified and this is a batch's turn. */
kiln_status kn_check_batch(kiln_svm_predictor *predictor, kn_sample_getter get, void *user);

/* kn_predict_all checks the data, scales it if the model does, and predicts all its rows. kn_predict takes data that is
 * ready. */
kiln_status kn_predict_all(kiln_svm_predictor *predictor, kn_prediction wanted);
kiln_status kn_predict(kiln_svm_predictor *predictor, const kn_prediction *wanted);

#endif
