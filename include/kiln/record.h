/* Records of training statistics: reading them from a log, and exporting them. recorder.h makes them. */
#ifndef KILN_RECORD_H
#define KILN_RECORD_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a watched tensor is to the model. */
typedef enum kiln_role {
    KILN_ROLE_PARAMETERS = 0,
    KILN_ROLE_GRADIENTS = 1,
    KILN_ROLE_UPDATES = 2,
    KILN_ROLE_ACTIVATIONS = 3
} kiln_role;

#define KILN_ROLE_COUNT 4

/* Gives a name such as "gradients", or NULL for a value that is not a role. The text is static. */
KILN_API const char *kiln_role_name(kiln_role role);

/* The bits of a mask of fields. They are the same as Deeplearning4j's. */
#define KILN_FIELD_SCORE (1u << 0)
#define KILN_FIELD_MEMORY (1u << 1)
#define KILN_FIELD_PERFORMANCE (1u << 2)
#define KILN_FIELD_TRIMMING (1u << 3) /* Trimming of scratch pools, in place of garbage collection. */
#define KILN_FIELD_HISTOGRAM(role) (1u << (4 + (role)))
#define KILN_FIELD_MEAN(role) (1u << (8 + (role)))
#define KILN_FIELD_STDEV(role) (1u << (12 + (role)))
#define KILN_FIELD_MEAN_MAGNITUDE(role) (1u << (16 + (role)))
#define KILN_FIELD_LEARNING_RATES (1u << 20)
#define KILN_FIELD_METADATA (1u << 21)

#define KILN_FIELDS_OF_ROLE(role) (0x11110u << (role))
#define KILN_FIELDS_ALL 0x3FFFFFu

/* The most names, bins, scalars and items of metadata in a record, and the most bytes in a name or an item. */
#define KILN_RECORD_MAX 65535

/* The structs up to kiln_record mirror the stored format, and will not grow. */

/* One tensor's statistics, as stats.h defines them. A member is valid only if the entry's mask has its bit. */
typedef struct kiln_record_stats {
    double mean;
    double stdev;
    double mean_magnitude;
    double min; /* The rest is the histogram, whose bins are those of kiln_histogram from min to max. */
    double max;
    const uint32_t *counts; /* A count saturates at UINT32_MAX. */
    size_t bins;
} kiln_record_stats;

/* A parameter, with its gradients and updates; or a layer, with its activations. */
typedef struct kiln_record_entry {
    const char *name;
    kiln_record_stats of[KILN_ROLE_COUNT];
    uint32_t fields;     /* The mask of the members of `of` that are valid. */
    float learning_rate; /* NaN if there is none. */
} kiln_record_entry;

/* Gives log10(mean |update| / mean |parameter|). It is not finite if the entry lacks either mean, or one is zero. */
KILN_API double kiln_record_update_ratio(const kiln_record_entry *entry);

/* Kiln writes only the last two kinds: the bytes in the context's buffers, and all the memory that the device has. */
typedef enum kiln_memory_kind {
    KILN_MEMORY_JVM = 0,
    KILN_MEMORY_JVM_LIMIT = 1,
    KILN_MEMORY_OFF_HEAP = 2,
    KILN_MEMORY_OFF_HEAP_LIMIT = 3,
    KILN_MEMORY_DEVICE = 4,
    KILN_MEMORY_DEVICE_LIMIT = 5
} kiln_memory_kind;

/* Gives a name such as "device_limit", or NULL for a value that is not a kind. The text is static. */
KILN_API const char *kiln_memory_kind_name(kiln_memory_kind kind);

typedef struct kiln_record_memory {
    int64_t bytes;
    kiln_memory_kind kind;
} kiln_record_memory;

/* The totals count from the recorder's creation, and the rates from the previous record. */
typedef struct kiln_record_performance {
    int64_t total_ms;
    int64_t examples;
    int64_t minibatches;
    float examples_per_second;
    float minibatches_per_second;
} kiln_record_performance;

/* Counts the buffers that a pool has freed since the previous record. */
typedef struct kiln_record_trimming {
    const char *pool;
    int32_t count;
    int32_t ms;
} kiln_record_trimming;

typedef struct kiln_metadata {
    const void *bytes;
    size_t size;
} kiln_metadata;

typedef struct kiln_scalar {
    const char *name;
    double value;
} kiln_scalar;

/* Kiln owns this struct and all that it points to. Later versions add fields at its end. Every text is UTF-8. */
typedef struct kiln_record {
    const char *run_id;
    const char *type_id;
    const char *worker_id;
    int64_t time_ms;       /* The time since 1970. */
    int32_t delta_ms;      /* The time since the previous record. */
    int32_t collection_ms; /* The time that making this record took. */
    int32_t iteration;
    uint32_t fields; /* The mask of the fields that the record holds. */
    double score;
    kiln_record_performance performance;
    const kiln_record_memory *memory;
    size_t memory_count;
    const kiln_record_trimming *trimming;
    size_t trimming_count;
    const kiln_record_entry *entries; /* The parameters come first, and then the layers. */
    size_t parameter_count;
    size_t layer_count;
    const kiln_metadata *metadata;
    size_t metadata_count;
    const char *metadata_type;
    const kiln_scalar *scalars; /* Scalars have no bit in the mask. */
    size_t scalar_count;
} kiln_record;

/* Reads a log, one record at a time. It needs no device, and one thread may use it at a time. */
typedef struct kiln_record_reader kiln_record_reader;

/* A file that is not a log gives KILN_ERR_BAD_FORMAT, and a log of a later version gives KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_record_reader_open(kiln_record_reader **reader, const char *path);
KILN_API void kiln_record_reader_close(kiln_record_reader **reader);

/* Gives the next whole record, which lasts until the next call, or NULL at the end. Damaged records are skipped. If a
 * recorder is still writing the log, a later call goes on with the records that it has added. */
KILN_API kiln_status kiln_record_reader_next(kiln_record_reader *reader, const kiln_record **record);

/* If damage has been skipped, or the log ends within a record, gives a sentence that says what and where. Otherwise it
 * gives NULL. The text lasts until the next call with this reader. */
KILN_API const char *kiln_record_reader_warning(kiln_record_reader *reader);

typedef struct kiln_export_params {
    size_t size;
    const char *run_id; /* Export only this run, which must have a record. The default, NULL, exports every run. */
    /* Gets the path of each file once it is written, on the caller's thread. It may be NULL. */
    void (*report)(void *user, const char *path);
    void *report_user;
} kiln_export_params;

#define KILN_EXPORT_PARAMS_INIT                                                                              \
    {                                                                                                        \
        KILN_FIELD_(size, sizeof(kiln_export_params)), KILN_FIELD_(run_id, NULL), KILN_FIELD_(report, NULL), \
            KILN_FIELD_(report_user, NULL)                                                                   \
    }
KILN_API size_t kiln_export_params_init(kiln_export_params *params, size_t size);

/* Reads the rest of the log, and writes it into `dir` as a TensorBoard event file, which replaces that of an earlier
 * export. With several runs, up to 4096, each gets a folder within `dir`. Missing folders are made. If there is no
 * record, nothing is written. */
KILN_API kiln_status kiln_record_reader_export(kiln_record_reader *reader, const char *dir,
                                               const kiln_export_params *params);

#ifdef __cplusplus
}
#endif

#endif
