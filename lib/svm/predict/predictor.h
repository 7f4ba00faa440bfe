/* A model on a device. A batch of samples is one block, each support vector asks for its line against it, and each pair
 * of classes is a list of those lines. */
#ifndef KN_SVM_PREDICT_PREDICTOR_H
#define KN_SVM_PREDICT_PREDICTOR_H

#include "os/os.h"
#include "svm/kernel/lines.h"
#include "svm/model/model.h"
#include "svm/predict/recheck.h"

struct kiln_svm_predictor {
    kiln_svm_predictor_params params;
    kn_svm_device device;
    kiln_svm_model *model; /* shared with the caller */
    kn_rechecker rechecker;
    kn_survey survey;
    kn_frame frame;
    bool is_regression;
    bool has_probabilities;
    uint32_t classes;
    uint32_t pair_count;
    uint32_t longest_list;
    kn_points vectors;
    kn_lines lines;
    kiln_buffer *lists;
    kiln_buffer *terms;
    kiln_buffer *pairs;
    kiln_buffer *class_labels;
    kiln_buffer *marks;
    kiln_buffer *features; /* the frame and the scaling; made when a tensor first needs them */
    kiln_buffer *stretches;

    /* These are for a batch, and grow with it. */
    kn_points samples;
    uint32_t most_samples; /* 0 until a batch has not fitted */
    uint32_t planned_count;
    uint32_t planned_longest;
    uint32_t pitch;
    kiln_buffer *sums;
    kiln_buffer *scratch;
    kiln_buffer *refused;
    kiln_buffer *labels;
    kiln_buffer *values;
    kn_bytes outgoing; /* host memory for what is written, and for what is read */
    kn_bytes incoming;
    kn_bytes doubts;    /* a kn_doubt for each sample */
    kn_bytes decisions; /* of those that are in doubt */
};

/* Refuses a model that has none. */
kiln_status kn_predictor_check_probabilities(const kiln_svm_predictor *predictor);

/* The most samples for a batch, if each takes this many quads. */
uint32_t kn_widest_batch(const kiln_svm_predictor *predictor, uint64_t quads);

/* After a batch of `count` samples has ended with this status, gives whether to try a narrower one, and frees its
 * memory if so. */
bool kn_narrow_batches(kiln_svm_predictor *predictor, kiln_status status, uint32_t count);

/* Where decisions go: svm_decide's outputs. Any buffer may be NULL. */
typedef struct kn_verdicts {
    kiln_buffer *labels;
    kiln_buffer *values;
    kiln_buffer *refused;
    svm_outputs outputs; /* but for what the model says */
} kn_verdicts;

/* Queues the work for the batch in `samples`, which first gets the contents, if there are any; they must last until the
 * work is done. It also leaves the sums: for each pair, `pitch` of them. */
kiln_status kn_queue_batch(kiln_svm_predictor *predictor, kn_span contents, kn_verdicts verdicts);

/* Scales the data if the model does, and predicts all its rows. */
kiln_status kn_predict_all(kiln_svm_predictor *predictor, kn_prediction wanted);
kiln_status kn_predict(kiln_svm_predictor *predictor, const kn_prediction *wanted);

/* A prediction on the device. Either output may be NULL. */
typedef struct kn_tensors {
    const kiln_tensor *labels;
    const kiln_tensor *values;
    const kiln_tensor *samples;
    bool probabilities;
} kn_tensors;

/* For a model that floats cannot evaluate: reads the samples, predicts them as from host memory, and writes the
 * results. */
kiln_status kn_predict_through_host(kiln_svm_predictor *predictor, const kn_tensors *given);

#endif
