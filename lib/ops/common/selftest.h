/* The self-test's harness. A check is one op on one type, and has several cases. A case makes seeded operands, runs the
 * op, and notes the first mismatch between the device's result and the reference's. */
#ifndef KN_OPS_COMMON_SELFTEST_H
#define KN_OPS_COMMON_SELFTEST_H

#include "base/memory.h"
#include "ops/common/reference.h"
#include "ops/common/tensor.h"

enum {
    KN_CASE_MAX_OWNED = 16
};

/* A case owns all the memory and the buffers that are made through it, until kn_case_release. */
typedef struct kn_case {
    kiln_queue *queue;
    kiln_type type;
    int op;       /* This is the check's `op`. */
    size_t index; /* The cases of a check count from 0. */
    uint64_t random;
    char shape[160];
    char mismatch[256]; /* This stays empty while all results are right. */
    void *memory[KN_CASE_MAX_OWNED];
    kiln_buffer *buffers[KN_CASE_MAX_OWNED];
    size_t owned;
} kn_case;

#define KN_ALL_TYPES (2 * KN_TYPE_BIT(KILN_F64) - KN_TYPE_BIT(KILN_U8))

typedef struct kn_selftest_check {
    const char *name;
    kiln_status (*run)(kn_case *test); /* A wrong result is KILN_OK too, and shows in `mismatch`. */
    size_t case_count;
    int op; /* Checks that share a function tell it by this which of them is meant. */
    unsigned types;
} kn_selftest_check;

void kn_case_release(kn_case *test);

/* Sets the description of the shapes that a failure starts with. */
void kn_case_describe(kn_case *test, const char *format, ...) KN_PRINTF(2, 3);

/* These are kn_allocate and KN_NEW for memory that the case owns. */
void *kn_case_allocate(kn_case *test, size_t count, size_t size);
#define KN_CASE_NEW(test, pointer, count) \
    (((pointer) = kn_case_allocate(test, count, sizeof *(pointer))) ? KILN_OK : KILN_ERR_OUT_OF_MEMORY)

/* A dense tensor and the host's copy of its elements. Both have a margin at each end, to catch stray writes. */
typedef struct kn_array {
    kiln_tensor tensor;
    size_t count;
    void *values;
    kiln_buffer **owner; /* The case keeps the array's buffer here. */
} kn_array;

/* Makes an array on the host alone. It has floats from `low` to `high`, or integers of every size. */
kiln_status kn_array_random(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                            double high);

/* Makes a few elements of a float array NaN or infinite. */
void kn_array_add_specials(kn_case *test, kn_array *array);

/* Gives the array a buffer with the host's values. */
kiln_status kn_array_upload(kn_case *test, kn_array *array);

/* This is kn_array_random followed by kn_array_upload. */
kiln_status kn_array_input(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                           double high);

/* Makes an array on the device, filled with bytes that are unlikely to pass for a result. */
kiln_status kn_array_output(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape);

/* Waits, and replaces the host's copy. A changed margin is a mismatch. */
kiln_status kn_array_download(kn_case *test, kn_array *array);

/* For an op that works along an axis, this makes the case's matrix on the host and gives the axis. */
enum {
    KN_ROW_CASES = 6
};
kiln_status kn_array_rows(kn_case *test, kn_array *array, int *axis, double low, double high);

/* These note a mismatch, unless the case has one already. `what` is a noun, which the index follows in the message. */
void kn_expect(kn_case *test, const char *what, size_t index, double got, double expected, double tolerance);
void kn_expect_element(kn_case *test, const char *what, const kn_array *got, size_t index, kn_expected expected);

#endif
