/* The self-test runs the ready-made ops and the SVM on seeded input, and holds each result against the host's own
 * arithmetic, within the op's stated accuracy. An application can run it before it trusts a device. */
#ifndef KILN_SELFTEST_H
#define KILN_SELFTEST_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_selftest_outcome {
    KILN_SELFTEST_PASSED = 0,
    KILN_SELFTEST_FAILED = 1,  /* A result was wrong, or there was an error such as a failed build or a lost device. */
    KILN_SELFTEST_SKIPPED = 2, /* The device cannot run the check, or not all of it. */
    KILN_SELFTEST_NOT_RUN = 3  /* The time ran out, or the check is about to start. */
} kiln_selftest_outcome;

/* Gives the static text "passed", "failed", "skipped" or "not run". */
KILN_API const char *kiln_selftest_outcome_name(kiln_selftest_outcome outcome);

/* A check runs one op on one type in one kernel family, over several shapes. Kiln owns this struct and its strings.
 * Later versions add fields at its end. */
typedef struct kiln_selftest_check {
    const char *name; /* Examples are "softmax" and "svm-c-svc-rbf". */
    kiln_type type;   /* A conversion has the output's type. For the SVM, f32 is float pairs and f64 is double. */
    kiln_family family;
    kiln_selftest_outcome outcome;
    const char *reason; /* This has the shape, and the first wrong element or the error. It is empty after a pass. */
    double seconds;     /* The time includes compiling. */
} kiln_selftest_check;

/* Gives the static name of each check in order, and NULL past the last. */
KILN_API const char *kiln_selftest_name_at(size_t index);

typedef void (*kiln_selftest_fn)(void *user, const kiln_selftest_check *check);

/* The callbacks run on the caller's thread, and a check lasts until its callback returns. */
typedef struct kiln_selftest_params {
    size_t size;
    /* Each name is that of a check, or its start up to a hyphen, such as "conv" or "svm-nu-svr". A count of 0, the
     * default, asks for all checks. */
    const char *const *names;
    size_t name_count;
    const kiln_type *types; /* A count of 0 asks for all types. Most of the time goes to compiling for each. */
    size_t type_count;
    bool both_families; /* The default is true. With false, or on the host, only kiln_open's family is checked. */
    bool reserved[7];
    kiln_selftest_fn starting; /* This is called before each check, so that a crash or a hang can be put down to it. */
    kiln_selftest_fn report;   /* This is called once for every check that was asked for. */
    void *report_user;
    kiln_progress_fn progress; /* This is called between shapes. A build is not interrupted. */
    void *progress_user;
    double seconds; /* No check starts after this time. Compiling counts. The default is KILN_FOREVER. */
} kiln_selftest_params;

#define KILN_SELFTEST_PARAMS_INIT                                                                              \
    {                                                                                                          \
        KILN_FIELD_(size, sizeof(kiln_selftest_params)), KILN_FIELD_(names, NULL), KILN_FIELD_(name_count, 0), \
            KILN_FIELD_(types, NULL), KILN_FIELD_(type_count, 0), KILN_FIELD_(both_families, true),            \
            KILN_FIELD_(reserved, {false}), KILN_FIELD_(starting, NULL), KILN_FIELD_(report, NULL),            \
            KILN_FIELD_(report_user, NULL), KILN_FIELD_(progress, NULL), KILN_FIELD_(progress_user, NULL),     \
            KILN_FIELD_(seconds, KILN_FOREVER)                                                                 \
    }
KILN_API size_t kiln_selftest_params_init(kiln_selftest_params *params, size_t size);

/* How many checks had each outcome. This struct will not grow. */
typedef struct kiln_selftest_totals {
    size_t passed;
    size_t failed;
    size_t skipped;
    size_t not_run;
} kiln_selftest_totals;

/* Tests the device that kiln_open gives for `open_params`, which may be NULL, in contexts of its own. The kernel family
 * that those params give comes first, and within each family f32 comes first.
 *
 * A check that fails is not a failure of the call, so look at the totals. Nor is a lost device, which is opened again
 * for the next check. A name that matches no check, or params that select no check at all, give
 * KILN_ERR_INVALID_ARGUMENT. If the call is cancelled, the totals count the checks that had ended.
 *
 * The self-test uses the finder's stored choices, and stores none. The programs that it compiles go to the cache as
 * usual. */
KILN_API kiln_status kiln_selftest(kiln_selftest_totals *totals, const kiln_open_params *open_params,
                                   const kiln_selftest_params *params);

#ifdef __cplusplus
}
#endif

#endif
