/* Watching a model train: statistics of its tensors, computed on the device, in a log and for TensorBoard. */
#ifndef KILN_RECORDER_H
#define KILN_RECORDER_H

#include <kiln/record.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a recorder. Once its queue has ended, it can only be flushed and destroyed. */
typedef struct kiln_recorder kiln_recorder;

/* The name of the log in a recorder's folder. */
#define KILN_RECORDER_LOG "stats.kilnlog"

enum {
    KILN_RECORD_TO_LOG = 1 << 0,        /* Appends to the log, which only one recorder may have open. */
    KILN_RECORD_TO_TENSORBOARD = 1 << 1 /* Starts a new event file. */
};

typedef struct kiln_recorder_params {
    size_t size;
    uint32_t fields;    /* What to record, as a mask from record.h. The default is everything. */
    uint32_t outputs;   /* The default is both. With none, only kiln_recorder_last gives the records. */
    uint32_t every;     /* An iteration is recorded if it is a multiple of this. The default is 10. */
    uint32_t bins;      /* The number of bins in each histogram. The default is 20. */
    const char *run_id; /* The default, NULL, makes up a new id. */
    const char *worker_id;
    const char *metadata_type; /* A name for what the reports' items of metadata hold. */
} kiln_recorder_params;

#define KILN_RECORDER_PARAMS_INIT                                                                          \
    {                                                                                                      \
        KILN_FIELD_(size, sizeof(kiln_recorder_params)), KILN_FIELD_(fields, KILN_FIELDS_ALL),             \
            KILN_FIELD_(outputs, KILN_RECORD_TO_LOG | KILN_RECORD_TO_TENSORBOARD), KILN_FIELD_(every, 10), \
            KILN_FIELD_(bins, 20), KILN_FIELD_(run_id, NULL), KILN_FIELD_(worker_id, NULL),                \
            KILN_FIELD_(metadata_type, NULL)                                                               \
    }
KILN_API size_t kiln_recorder_params_init(kiln_recorder_params *params, size_t size);

/* Makes the folder, if it is missing, and opens the outputs in it. With no outputs, `dir` may be NULL. */
KILN_API kiln_status kiln_recorder_create(kiln_queue *queue, kiln_recorder **recorder, const char *dir,
                                          const kiln_recorder_params *params);
KILN_API void kiln_recorder_destroy(kiln_recorder **recorder);

/* Starts watching a tensor, of any type. Give gradients and updates their parameter's name, and activations their
 * layer's. The view is copied, and its buffer must last while it is watched. Another call with the same name and role
 * replaces the tensor or, with NULL, stops watching it. */
KILN_API kiln_status kiln_recorder_watch(kiln_recorder *recorder, const char *name, kiln_role role,
                                         const kiln_tensor *tensor);

/* Gives a watched parameter a rate of its own, in place of the report's. NaN goes back to the report's. */
KILN_API kiln_status kiln_recorder_set_learning_rate(kiln_recorder *recorder, const char *name, double rate);

/* Changes the mask for later reports. */
KILN_API kiln_status kiln_recorder_set_fields(kiln_recorder *recorder, uint32_t fields);

/* Says whether this iteration would be recorded, so that work which only a record needs can be skipped. */
KILN_API bool kiln_recorder_is_due(const kiln_recorder *recorder, int64_t iteration);

typedef struct kiln_report {
    size_t size;
    uint64_t examples; /* The number of examples in this iteration's minibatch. */
    /* Set at most one of these two. With `losses`, the score is the mean of that tensor, or NaN if any element is not
     * finite. */
    const double *score;
    const kiln_tensor *losses;
    double learning_rate; /* 0 if there is none. */
    const kiln_metadata *metadata;
    size_t metadata_count;
    const kiln_scalar *scalars; /* Other numbers to record, such as an accuracy. */
    size_t scalar_count;
} kiln_report;

#define KILN_REPORT_INIT                                                                             \
    {                                                                                                \
        KILN_FIELD_(size, sizeof(kiln_report)), KILN_FIELD_(examples, 0), KILN_FIELD_(score, NULL),  \
            KILN_FIELD_(losses, NULL), KILN_FIELD_(learning_rate, 0), KILN_FIELD_(metadata, NULL),   \
            KILN_FIELD_(metadata_count, 0), KILN_FIELD_(scalars, NULL), KILN_FIELD_(scalar_count, 0) \
    }
KILN_API size_t kiln_report_init(kiln_report *report, size_t size);

/* Call this at every iteration, from 0 to INT32_MAX, once that iteration's work is queued. An iteration that is not due
 * is only counted. For one that is due, the call queues the statistics that the mask asks for, and one read of them
 * all. A thread of Kiln's writes the record as soon as the read is done, and at the latest before kiln_close returns.
 * The next report that is due waits for that write. A record with no tensor is written at once. If the device's work
 * fails, the record is written without its tensors.
 *
 * A tensor with NaN or infinities adds a scalar that counts them, such as "not_finite_gradients/NAME".
 *
 * A failed write gives KILN_ERR_IO from the report or flush that finds it. That output then holds only its earlier
 * records, and later records try it again. */
KILN_API kiln_status kiln_recorder_report(kiln_recorder *recorder, int64_t iteration, const kiln_report *report);

/* Waits for the record that is not yet written, if there is one, and writes it. Destroying the recorder does the same,
 * but cannot report a failure. */
KILN_API kiln_status kiln_recorder_flush(kiln_recorder *recorder);

/* Gives the latest record that a report or a flush has found written, or NULL before the first. An application can draw
 * its own charts from it. The record lasts until the next report or flush. */
KILN_API const kiln_record *kiln_recorder_last(const kiln_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
