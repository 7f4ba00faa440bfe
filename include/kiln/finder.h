/* The finder runs each way of doing a job on this device, checks its result, times it, and remembers the ranking. Later
 * calls, in any process, look the choice up. Nothing searches unasked. */
#ifndef KILN_FINDER_H
#define KILN_FINDER_H

#include <kiln/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a choice is about. Kiln adds the device, its driver and the kernel family. */
typedef struct kiln_find_key {
    size_t size;
    const char *name;    /* of the job, such as "blur" */
    const char *problem; /* all else that the best choice depends on, such as "1920x1080 radius 3" */
    /* Of the candidates' kernels. A choice that was made with other text is stale; with none, any choice for the job
     * and the problem holds. */
    const kiln_source *const *sources;
    size_t source_count;
    /* Their text stays in place, unchanged, until the context closes, so one look at it is enough. That is true of
     * embedded sources, but for those of a plug-in that unloads. */
    bool static_sources;
    bool reserved[7];
} kiln_find_key;

#define KILN_FIND_KEY_INIT                               \
    {                                                    \
        sizeof(kiln_find_key), NULL, "", NULL, 0, false, \
        {                                                \
            false                                        \
        }                                                \
    }

typedef enum kiln_math {
    KILN_MATH_FULL = 0,    /* as exact as the type, in some order of operations */
    KILN_MATH_RELAXED = 1, /* it gives up digits, or the handling of NaN and infinity, for speed */
    KILN_MATH_HALF = 2     /* it computes in 16 bits */
} kiln_math;

/* "full", "relaxed" or "half". The text is static. */
KILN_API const char *kiln_math_name(kiln_math math);

/* The requirements on a candidate. With none of these, it must have full maths. */
enum {
    KILN_FIND_DETERMINISTIC = 1 << 0, /* its results must repeat bit for bit */
    KILN_FIND_ALLOW_RELAXED = 1 << 1,
    KILN_FIND_ALLOW_HALF = 1 << 2
};

#define KILN_CANDIDATE_NAME_BYTES 128 /* with the NUL */

/* One way of doing the job. The callbacks run on the thread that called kiln_find, and get a queue that is the
 * candidate's own until `release` returns. Several candidates are prepared at a time, but one runs. A callback that
 * fails ends the candidate, with kiln_last_error() as its reason; see kiln_fail. */
typedef struct kiln_candidate {
    size_t size;
    const char *name; /* unique in the search; it is what is stored */
    void *user;

    /* Builds what the runs need, and gives the size of their workspace, which starts at 0. KILN_ERR_UNSUPPORTED means
     * that the candidate does not apply. May be NULL. */
    kiln_status (*prepare)(void *user, kiln_queue *queue, uint64_t *workspace_bytes);

    /* Queues the job once. The workspace has exactly the size asked for, or is NULL for 0, and keeps nothing from one
     * run to the next. Scratch that is borrowed from the queue counts as workspace too. */
    kiln_status (*run)(void *user, kiln_queue *queue, kiln_buffer *workspace);

    /* Gives the error of a finished run against a reference, best relative to the size of the results. NaN is wrong.
     * It is called after the first run, and again after the timing. */
    kiln_status (*check)(void *user, kiln_queue *queue, double *error);

    /* Called once unless the candidate was passed over before `prepare`, even if that failed. May be NULL. */
    void (*release)(void *user);

    /* So that what an earlier run left cannot pass for a result, one of these two is needed, or both. Before a run that
     * is checked, all of `output` is filled with 0xFF bytes, which are NaN as floats, and then `reset` is called: to
     * spoil other outputs, or to restore data that a run changes in place. */
    kiln_buffer *output;
    kiln_status (*reset)(void *user, kiln_queue *queue);

    kiln_math math;
    bool deterministic; /* a claim, which is withdrawn if `output` differs between the checked runs */
    bool is_default;    /* what is used with no stored choice; exactly one candidate is */
    bool uses_clblast;  /* so it is neither tried nor chosen on a context that has no CLBlast */
    bool reserved;
} kiln_candidate;

#define KILN_CANDIDATE_INIT                                                                                         \
    {                                                                                                               \
        sizeof(kiln_candidate), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, KILN_MATH_FULL, true, false, false, \
            false                                                                                                   \
    }

#define KILN_TOLERANCE_AUTO (-1.0)

typedef struct kiln_find_params {
    size_t size;
    uint64_t workspace_limit; /* the most bytes that a candidate may have; auto is any that the device can give */
    /* After this long no further candidate is started, and those that have been are timed only a few times more. The
     * default is measured even with 0. Compiling counts. */
    double seconds;
    double tolerance;      /* the largest error that is right; auto is 1e-4, 1e-3 or 1e-2, by the candidate's maths */
    unsigned requirements; /* KILN_FIND_ flags */
    bool store;            /* false only reports */
    bool reserved[3];
    kiln_progress_fn progress; /* a search that it cancels stores nothing */
    void *progress_user;
} kiln_find_params;

#define KILN_FIND_PARAMS_INIT                                                                            \
    {                                                                                                    \
        sizeof(kiln_find_params), KILN_BYTES_AUTO, 30, KILN_TOLERANCE_AUTO, 0, true, {false}, NULL, NULL \
    }

/* In the order in which a report lists them. */
typedef enum kiln_find_outcome {
    KILN_OUTCOME_OK = 0,
    KILN_OUTCOME_OUT_OF_TIME = 1,
    KILN_OUTCOME_WORKSPACE = 2,    /* it needs more than the limit */
    KILN_OUTCOME_REQUIREMENTS = 3, /* its maths is not allowed, or it is not deterministic */
    KILN_OUTCOME_UNAVAILABLE = 4,  /* it uses CLBlast, which was not asked for or cannot be loaded */
    KILN_OUTCOME_DOES_NOT_APPLY = 5,
    KILN_OUTCOME_FAILED = 6,
    KILN_OUTCOME_WRONG_RESULT = 7
} kiln_find_outcome;

/* A few words, such as "ok" or "does not apply". The text is static. */
KILN_API const char *kiln_find_outcome_name(kiln_find_outcome outcome);

/* What became of one candidate. Kiln owns this struct and its strings. Later versions add fields at its end. */
typedef struct kiln_finding {
    const char *name;
    size_t index; /* among the candidates */
    kiln_find_outcome outcome;
    const char *reason;       /* empty if it is ok */
    double seconds;           /* the median for one run; NaN if it was not timed */
    uint64_t workspace_bytes; /* 0 if it was not prepared */
    double error;             /* the larger of the checks'; NaN if it was not checked */
    kiln_math math;
    bool deterministic;
    bool is_default;
} kiln_finding;

/* It belongs to no context, and keeps nothing of the caller's. */
typedef struct kiln_findings kiln_findings;

/* Waits for the queue, on which the inputs may have been made, and searches its device. That every candidate fails is
 * no failure of the search; that the device is lost is. The ranking is stored. A candidate that this search passed over
 * for its own limits keeps its earlier time, in proportion to one that both searches measured. */
KILN_API kiln_status kiln_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_key *key,
                               const kiln_candidate *candidates, size_t count, const kiln_find_params *params);
KILN_API void kiln_findings_destroy(kiln_findings **findings);

/* One for every candidate: those that are ok, fastest first, and then the others. An index past the end gives NULL. */
KILN_API size_t kiln_findings_count(const kiln_findings *findings);
KILN_API const kiln_finding *kiln_findings_at(const kiln_findings *findings, size_t index);

/* The fastest; but the default if no other beats it by more than noise, and NULL if none is ok. */
KILN_API const kiln_finding *kiln_findings_chosen(const kiln_findings *findings);

/* Those of the key. They live as long as the findings. */
KILN_API const char *kiln_findings_name(const kiln_findings *findings);
KILN_API const char *kiln_findings_problem(const kiln_findings *findings);

typedef struct kiln_choice_params {
    size_t size;
    uint64_t workspace_limit; /* these two as in kiln_find_params */
    unsigned requirements;
    unsigned reserved;
    /* Is offered the names that meet those, best first, until it takes one. NULL takes the first. */
    bool (*accept)(void *user, const char *name);
    void *accept_user;
} kiln_choice_params;

#define KILN_CHOICE_PARAMS_INIT                                       \
    {                                                                 \
        sizeof(kiln_choice_params), KILN_BYTES_AUTO, 0, 0, NULL, NULL \
    }

/* Gives the name of the best stored candidate that meets the params, or an empty name: then use the default. It is
 * cheap enough for every call of an op, since a context lists the stored choices once and reads each once; so it does
 * not see those that others store after that. A choice made on this machine wins over a bundle's. One that is damaged
 * or stale is passed over with a warning. */
KILN_API kiln_status kiln_choice_get(kiln_context *context, char name[KILN_CANDIDATE_NAME_BYTES],
                                     const kiln_find_key *key, const kiln_choice_params *params);

#ifdef __cplusplus
}
#endif

#endif
