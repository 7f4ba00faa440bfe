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
    KILN_SELFTEST_FAILED = 1,  /* a wrong result, or an error such as a failed build or a lost device */
    KILN_SELFTEST_SKIPPED = 2, /* the device cannot run it, or not all of it */
    KILN_SELFTEST_NOT_RUN = 3  /* the time ran out; or it is about to start */
} kiln_selftest_outcome;

/* "passed", "failed", "skipped" or "not run". The text is static. */
KILN_API const char *kiln_selftest_outcome_name(kiln_selftest_outcome outcome);

/* One op on one type in one family, over several shapes. Kiln owns this struct and its strings. Later versions add
 * fields at its end. */
typedef struct kiln_selftest_check {
    const char *name; /* such as "softmax" or "svm-c-svc-rbf" */
    kiln_type type;   /* for a conversion, the output's; for the SVM, f32 is float pairs and f64 is double */
    kiln_family family;
    kiln_selftest_outcome outcome;
    const char *reason; /* empty if it passed; else the shape, and the first wrong element or the error */
    double seconds;     /* compiling included */
} kiln_selftest_check;

/* The names of the checks, in order; NULL past the last. The text is static. */
KILN_API const char *kiln_selftest_name_at(size_t index);

typedef void (*kiln_selftest_fn)(void *user, const kiln_selftest_check *check);

/* The callbacks run on the caller's thread, and a check lasts until its callback returns. */
typedef struct kiln_selftest_params {
    size_t size;
    /* Each is a check's name, or its start up to a hyphen, such as "conv" or "svm-nu-svr". With a count of 0, all. */
    const char *const *names;
    size_t name_count;
    const kiln_type *types; /* with a count of 0, all; most of the time goes to compiling for each */
    size_t type_count;
    bool both_families; /* false checks only the family that kiln_open gives */
    bool reserved[7];
    kiln_selftest_fn starting; /* before a check runs, so that a crash or a hang in the driver can be put down to it */
    kiln_selftest_fn report;   /* once for every check that was asked for */
    void *report_user;
    kiln_progress_fn progress; /* between shapes; a build is not interrupted */
    void *progress_user;
    double seconds; /* after which no further check is started, or KILN_FOREVER; compiling counts */
} kiln_selftest_params;

#define KILN_SELFTEST_PARAMS_INIT                                                                                 \
    {                                                                                                             \
        sizeof(kiln_selftest_params), NULL, 0, NULL, 0, true, {false}, NULL, NULL, NULL, NULL, NULL, KILN_FOREVER \
    }

/* How many checks had each outcome. This struct will not grow. */
typedef struct kiln_selftest_totals {
    size_t passed;
    size_t failed;
    size_t skipped;
    size_t not_run;
} kiln_selftest_totals;

/* Tests the device that kiln_open gives for `open_params`, which may be NULL, in contexts of its own. The family that
 * those give comes first, and in each family f32.
 *
 * A check that fails is no failure of the call, so look at the totals. Nor is a lost device, which is opened again for
 * the next check. A name that matches no check, or a choice of none at all, is KILN_ERR_INVALID_ARGUMENT. If the call
 * is cancelled, the totals count what had ended.
 *
 * It uses the finder's stored choices, and stores none. The programs that it compiles go to the cache as usual. */
KILN_API kiln_status kiln_selftest(kiln_selftest_totals *totals, const kiln_open_params *open_params,
                                   const kiln_selftest_params *params);

#ifdef __cplusplus
}
#endif

#endif
