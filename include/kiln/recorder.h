/* Watching a model train: statistics of its tensors, computed on the device, in a log and for TensorBoard. */
#ifndef KILN_RECORDER_H
#define KILN_RECORDER_H

#include <kiln/record.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread may use it at a time. Once its queue has ended it can only be flushed and destroyed. */
typedef struct kiln_recorder kiln_recorder;

/* The name of the log in a recorder's folder. */
#define KILN_RECORDER_LOG "stats.kilnlog"

enum {
    KILN_RECORD_TO_LOG = 1 << 0,        /* appended to, if it is there; one recorder has it at a time */
    KILN_RECORD_TO_TENSORBOARD = 1 << 1 /* a new event file */
};

typedef struct kiln_recorder_params {
    size_t size;
    uint32_t fields;    /* a mask from record.h */
    uint32_t outputs;   /* with none, kiln_recorder_last is the only way to the records */
    uint32_t every;     /* an iteration is recorded if it is a multiple of this */
    uint32_t bins;      /* of each histogram */
    const char *run_id; /* NULL makes a new one */
    const char *worker_id;
    const char *metadata_type; /* what the items of metadata are */
} kiln_recorder_params;

#define KILN_RECORDER_PARAMS_INIT                                                                                     \
    {                                                                                                                 \
        sizeof(kiln_recorder_params), KILN_FIELDS_ALL, KILN_RECORD_TO_LOG | KILN_RECORD_TO_TENSORBOARD, 10, 20, NULL, \
            NULL, NULL                                                                                                \
    }

/* Makes the folder, if it is missing, and opens the outputs in it. With no outputs, `dir` may be NULL. */
KILN_API kiln_status kiln_recorder_create(kiln_queue *queue, kiln_recorder **recorder, const char *dir,
                                          const kiln_recorder_params *params);
KILN_API void kiln_recorder_destroy(kiln_recorder **recorder);

/* Names a tensor, of any type. A parameter's gradients and updates go by its name, and activations by their layer's.
 * The view is copied, and its buffer must last while it is watched. The same name and role again replace the tensor,
 * and NULL stops watching it. */
KILN_API kiln_status kiln_recorder_watch(kiln_recorder *recorder, const char *name, kiln_role role,
                                         const kiln_tensor *tensor);

/* Gives a watched parameter a rate of its own, in place of the report's; NaN takes that back. */
KILN_API kiln_status kiln_recorder_set_learning_rate(kiln_recorder *recorder, const char *name, double rate);

/* Changes the mask for later reports. */
KILN_API kiln_status kiln_recorder_set_fields(kiln_recorder *recorder, uint32_t fields);

/* Whether a report of this iteration would be recorded, for work that only a record needs. */
KILN_API bool kiln_recorder_is_due(const kiln_recorder *recorder, int64_t iteration);

typedef struct kiln_report {
    size_t size;
    uint64_t examples; /* in this iteration's minibatch */
    /* The score, as a number or on the device, or NULL for none. Of a tensor it is the mean, and is NaN unless all of
     * that is finite. */
    const double *score;
    const kiln_tensor *losses;
    double learning_rate; /* 0 for none */
    const kiln_metadata *metadata;
    size_t metadata_count;
    const kiln_scalar *scalars; /* such as an accuracy */
    size_t scalar_count;
} kiln_report;

#define KILN_REPORT_INIT                                        \
    {                                                           \
        sizeof(kiln_report), 0, NULL, NULL, 0, NULL, 0, NULL, 0 \
    }

/* Call it at every iteration, from 0 to INT32_MAX, once that iteration's work is queued. One that is not due is only
 * counted. One that is due queues what the mask asks for, and one read of all of it. A thread of Kiln's writes the
 * record as soon as that is done, and before kiln_close returns; the next report that is due waits for it. A record
 * with no tensor is written at once. If the device's work fails, the record is written without its tensors.
 *
 * A tensor with NaN or infinities adds a scalar with their number, such as "not_finite_gradients/NAME".
 *
 * A failed write is KILN_ERR_IO, from the report or flush that finds it. That output then holds just its earlier
 * records, and later ones try it again. */
KILN_API kiln_status kiln_recorder_report(kiln_recorder *recorder, int64_t iteration, const kiln_report *report);

/* Waits for the record that is not yet written, if there is one, and writes it. Destroying the recorder does the same,
 * but cannot tell of a failure. */
KILN_API kiln_status kiln_recorder_flush(kiln_recorder *recorder);

/* The latest record that a report or a flush has found written, for an application that draws its own charts; NULL
 * before the first. It lasts until the next report or flush. */
KILN_API const kiln_record *kiln_recorder_last(const kiln_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
