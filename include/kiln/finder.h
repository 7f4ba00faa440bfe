/* The finder is Kiln's autotuner. It runs each candidate for a job on this device, checks its result, times it, and
 * stores the ranking. Later calls, in any process, look up that choice. Kiln never searches unless it is asked to. */
#ifndef KILN_FINDER_H
#define KILN_FINDER_H

#include <kiln/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A key identifies a stored choice. Kiln adds the device, its driver and the kernel family to it. */
typedef struct kiln_find_key {
    size_t size;
    const char *name;    /* The name of the job, such as "blur". */
    const char *problem; /* Whatever else the best choice depends on, such as "1920x1080 radius 3". */
    /* The sources of the candidates' kernels. A choice that was made with other sources is stale. With no sources, any
     * choice for the job and the problem holds. */
    const kiln_source *const *sources;
    size_t source_count;
    /* Promises that the sources stay in place, unchanged, until the context closes, so that Kiln reads them only once.
     * That holds for embedded sources, except in a plug-in that unloads. */
    bool static_sources;
    bool reserved[7];
} kiln_find_key;

#define KILN_FIND_KEY_INIT                                                                                \
    {                                                                                                     \
        KILN_FIELD_(size, sizeof(kiln_find_key)), KILN_FIELD_(name, NULL), KILN_FIELD_(problem, ""),      \
            KILN_FIELD_(sources, NULL), KILN_FIELD_(source_count, 0), KILN_FIELD_(static_sources, false), \
            KILN_FIELD_(reserved, {false})                                                                \
    }
KILN_API size_t kiln_find_key_init(kiln_find_key *key, size_t size);

typedef enum kiln_math {
    KILN_MATH_FULL = 0,    /* The result is as exact as its type allows, in some order of operations. */
    KILN_MATH_RELAXED = 1, /* The kernel gives up digits, or the handling of NaN and infinity, for speed. */
    KILN_MATH_HALF = 2     /* The kernel computes in 16 bits. */
} kiln_math;

/* Returns "full", "relaxed" or "half". The text is static. */
KILN_API const char *kiln_math_name(kiln_math math);

/* These flags say which candidates are acceptable. With none set, a candidate must have KILN_MATH_FULL. */
enum {
    KILN_FIND_DETERMINISTIC = 1 << 0, /* The results must repeat bit for bit. */
    KILN_FIND_ALLOW_RELAXED = 1 << 1,
    KILN_FIND_ALLOW_HALF = 1 << 2
};

#define KILN_CANDIDATE_NAME_BYTES 128 /* This includes the NUL. */

/* A candidate is one way of doing the job. Its callbacks run on the thread that called kiln_find, and get a queue that
 * is the candidate's own until `release` returns. Several candidates may be prepared at once, but only one runs at a
 * time. A callback that fails rejects the candidate, with kiln_last_error() as the reason; see kiln_fail. */
typedef struct kiln_candidate {
    size_t size;
    const char *name; /* The name must be unique in the search, since it is what Kiln stores. */
    void *user;

    /* Builds what the runs need, and sets the size of their workspace, which starts as 0. KILN_ERR_UNSUPPORTED means
     * that the candidate does not apply. This callback may be NULL. */
    kiln_status (*prepare)(void *user, kiln_queue *queue, uint64_t *workspace_bytes);

    /* Queues the job once. The workspace has exactly the size asked for, or is NULL for 0, and keeps nothing from one
     * run to the next. Scratch that is borrowed from the queue counts as workspace too. */
    kiln_status (*run)(void *user, kiln_queue *queue, kiln_buffer *workspace);

    /* Sets the error of a finished run against a reference, ideally relative to the size of the results. NaN counts as
     * wrong. Kiln calls this after the first run, and again after the timing. */
    kiln_status (*check)(void *user, kiln_queue *queue, double *error);

    /* Kiln calls this once for each candidate that got as far as `prepare`, even if that failed. It may be NULL. */
    void (*release)(void *user);

    /* Set `output`, `reset` or both, so that what an earlier run left cannot pass for a result. Before a checked run,
     * Kiln fills all of `output` with 0xFF bytes, which are NaN as floats. It then calls `reset`, which should spoil
     * any other outputs, and restore data that a run changes in place. */
    kiln_buffer *output;
    kiln_status (*reset)(void *user, kiln_queue *queue);

    kiln_math math;
    bool deterministic; /* Kiln withdraws this claim if `output` differs between the checked runs. */
    bool is_default;    /* Marks the one candidate that is used when there is no stored choice. */
    bool uses_clblast;  /* Such a candidate is neither tried nor chosen on a context without CLBlast. */
    bool reserved;
} kiln_candidate;

#define KILN_CANDIDATE_INIT                                                                                           \
    {                                                                                                                 \
        KILN_FIELD_(size, sizeof(kiln_candidate)), KILN_FIELD_(name, NULL), KILN_FIELD_(user, NULL),                  \
            KILN_FIELD_(prepare, NULL), KILN_FIELD_(run, NULL), KILN_FIELD_(check, NULL), KILN_FIELD_(release, NULL), \
            KILN_FIELD_(output, NULL), KILN_FIELD_(reset, NULL), KILN_FIELD_(math, KILN_MATH_FULL),                   \
            KILN_FIELD_(deterministic, true), KILN_FIELD_(is_default, false), KILN_FIELD_(uses_clblast, false),       \
            KILN_FIELD_(reserved, false)                                                                              \
    }
KILN_API size_t kiln_candidate_init(kiln_candidate *candidate, size_t size);

#define KILN_TOLERANCE_AUTO (-1.0)

typedef struct kiln_find_params {
    size_t size;
    uint64_t workspace_limit; /* The most workspace that a candidate may have, in bytes. Auto sets no limit. */
    /* The time budget, compiling included, which is 30 by default. After it no further candidate starts, and the
     * started ones are timed only a few more times. The default candidate is measured even with 0. */
    double seconds;
    double tolerance;      /* The largest accepted error. Auto is 1e-4, 1e-3 or 1e-2, by the candidate's maths. */
    unsigned requirements; /* The KILN_FIND_ flags that a candidate must meet. */
    bool store;            /* With false, the search only reports. The default is true. */
    bool reserved[3];
    kiln_progress_fn progress; /* If this callback cancels the search, nothing is stored. */
    void *progress_user;
} kiln_find_params;

#define KILN_FIND_PARAMS_INIT                                                                                    \
    {                                                                                                            \
        KILN_FIELD_(size, sizeof(kiln_find_params)), KILN_FIELD_(workspace_limit, KILN_BYTES_AUTO),              \
            KILN_FIELD_(seconds, 30), KILN_FIELD_(tolerance, KILN_TOLERANCE_AUTO), KILN_FIELD_(requirements, 0), \
            KILN_FIELD_(store, true), KILN_FIELD_(reserved, {false}), KILN_FIELD_(progress, NULL),               \
            KILN_FIELD_(progress_user, NULL)                                                                     \
    }
KILN_API size_t kiln_find_params_init(kiln_find_params *params, size_t size);

/* A report lists the outcomes in this order. */
typedef enum kiln_find_outcome {
    KILN_OUTCOME_OK = 0,
    KILN_OUTCOME_OUT_OF_TIME = 1,
    KILN_OUTCOME_WORKSPACE = 2,    /* The candidate needs more workspace than the limit. */
    KILN_OUTCOME_REQUIREMENTS = 3, /* Its maths is not allowed, or it is not deterministic. */
    KILN_OUTCOME_UNAVAILABLE = 4,  /* It uses CLBlast, which was not asked for or cannot be loaded. */
    KILN_OUTCOME_DOES_NOT_APPLY = 5,
    KILN_OUTCOME_FAILED = 6,
    KILN_OUTCOME_WRONG_RESULT = 7
} kiln_find_outcome;

/* Returns a few words, such as "ok" or "does not apply". The text is static. */
KILN_API const char *kiln_find_outcome_name(kiln_find_outcome outcome);

/* A finding is the result for one candidate. Kiln owns it and its strings, and later versions add fields at its end. */
typedef struct kiln_finding {
    const char *name;
    size_t index; /* The candidate's index in the array given to kiln_find. */
    kiln_find_outcome outcome;
    const char *reason;       /* Why the candidate was rejected, or an empty string. */
    double seconds;           /* The median time of one run, or NaN if it was not timed. */
    uint64_t workspace_bytes; /* This is 0 if the candidate was not prepared. */
    double error;             /* The larger error of the two checks, or NaN if it was not checked. */
    kiln_math math;
    bool deterministic;
    bool is_default;
} kiln_finding;

/* The findings are the report of one search. They belong to no context, and keep no pointer of the caller's. */
typedef struct kiln_findings kiln_findings;

/* Waits for the queue, which may still be making the inputs, then searches on its device and stores the ranking. The
 * search succeeds even if every candidate fails, but not if the device is lost. A candidate that this search skipped
 * because of its params keeps its earlier time, scaled by a candidate that both searches measured. */
KILN_API kiln_status kiln_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_key *key,
                               const kiln_candidate *candidates, size_t count, const kiln_find_params *params);
KILN_API void kiln_findings_destroy(kiln_findings **findings);

/* There is one finding for each candidate. The ok ones come first, fastest first. An index past the end gives NULL. */
KILN_API size_t kiln_findings_count(const kiln_findings *findings);
KILN_API const kiln_finding *kiln_findings_at(const kiln_findings *findings, size_t index);

/* Returns the fastest candidate, or the default if none beats it by more than noise. It is NULL if none is ok. */
KILN_API const kiln_finding *kiln_findings_chosen(const kiln_findings *findings);

/* These return the key's name and problem, which live as long as the findings. */
KILN_API const char *kiln_findings_name(const kiln_findings *findings);
KILN_API const char *kiln_findings_problem(const kiln_findings *findings);

typedef struct kiln_choice_params {
    size_t size;
    uint64_t workspace_limit; /* This field and the next have the same meaning as in kiln_find_params. */
    unsigned requirements;
    unsigned reserved;
    /* Kiln offers the names that meet those two, best first, until this returns true. NULL accepts the first. */
    bool (*accept)(void *user, const char *name);
    void *accept_user;
} kiln_choice_params;

#define KILN_CHOICE_PARAMS_INIT                                                                       \
    {                                                                                                 \
        KILN_FIELD_(size, sizeof(kiln_choice_params)), KILN_FIELD_(workspace_limit, KILN_BYTES_AUTO), \
            KILN_FIELD_(requirements, 0), KILN_FIELD_(reserved, 0), KILN_FIELD_(accept, NULL),        \
            KILN_FIELD_(accept_user, NULL)                                                            \
    }
KILN_API size_t kiln_choice_params_init(kiln_choice_params *params, size_t size);

/* Writes the name of the best stored candidate that meets the params. An empty name means that the caller should use
 * its default. The call is cheap enough for every call of an op, because a context lists the stored choices once and
 * reads each once; it therefore misses those that others store later. A choice made on this machine overrides a
 * bundle's. Kiln warns of a damaged or stale choice, and ignores it. */
KILN_API kiln_status kiln_choice_get(kiln_context *context, char name[KILN_CANDIDATE_NAME_BYTES],
                                     const kiln_find_key *key, const kiln_choice_params *params);

#ifdef __cplusplus
}
#endif

#endif
