/* One case of one check of the self-test: its seeded operands, and the first thing that is wrong with its results. */
#ifndef KN_BUILTIN_EXAM_H
#define KN_BUILTIN_EXAM_H

#include "base/arith.h"
#include "base/memory.h"
#include "ops/common/tensor.h"

#include <math.h>

enum {
    KN_EXAM_MOST_OWNED = 16
};

/* It owns all the memory and the buffers that are made through it, until kn_exam_release. */
typedef struct kn_exam {
    kiln_queue *queue;
    kiln_type type;
    int op;        /* from the table of checks */
    size_t number; /* of the case, from 0 */
    uint64_t random;
    char shape[160];
    char mistake[256]; /* empty while all is right */
    void *memory[KN_EXAM_MOST_OWNED];
    kiln_buffer *buffers[KN_EXAM_MOST_OWNED];
    size_t owned;
} kn_exam;

/* A tensor, and the host's copy of its elements in the order of its buffer. */
typedef struct kn_array {
    kiln_tensor tensor;
    size_t count;
    double *numbers;    /* rounded only if they are 64-bit integers */
    uint64_t *integers; /* widened with their sign; unused for floats */
    unsigned char *bytes;
} kn_array;

/* Runs one case. It gives KILN_OK for a wrong result too, which shows in `mistake`. */
typedef kiln_status (*kn_exam_fn)(kn_exam *exam);

void kn_exam_release(kn_exam *exam);

/* Sets the shape that a failure names. */
void kn_exam_describe(kn_exam *exam, const char *format, ...) KN_PRINTF(2, 3);

/* As kn_allocate and KN_NEW. */
void *kn_exam_allocate(kn_exam *exam, size_t count, size_t size);
#define KN_EXAM_NEW(exam, pointer, count) \
    (((pointer) = kn_exam_allocate(exam, count, sizeof *(pointer))) ? KILN_OK : KILN_ERR_OUT_OF_MEMORY)

double kn_exam_uniform(kn_exam *exam, double low, double high);

/* A dense array on the host: floats from `low` to `high`, or integers of every size that the type has. */
kiln_status kn_array_random(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                            double high);

/* Rounds it to the float type. */
void kn_array_set_number(kn_array *array, size_t index, double number);

/* Makes a few floats NaN and infinite. */
void kn_array_add_specials(kn_exam *exam, kn_array *array);

/* Gives the array its buffer, with a margin at both ends. */
kiln_status kn_array_upload(kn_exam *exam, kn_array *array);

/* The two together. */
kiln_status kn_array_input(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                           double high);

/* A dense array on the device, filled with bytes that are unlikely to pass for a result. */
kiln_status kn_array_output(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape);

/* Waits, and replaces the host's copy. A changed margin is a mistake. */
kiln_status kn_array_download(kn_exam *exam, kn_array *array);

/* Where an element of a matrix is in the host's copy. An extent of 1 broadcasts. */
static inline size_t kn_array_place(const kn_array *matrix, int64_t row, int64_t column)
{
    const kiln_tensor *view = &matrix->tensor;
    return (size_t)((view->shape[0] > 1 ? row * view->strides[0] : 0) +
                    (view->shape[1] > 1 ? column * view->strides[1] : 0));
}

/* The nearest value of a float type; of two, the even one. */
double kn_round_to(kiln_type type, double number);

/* The largest relative error of a rounding in the type's arithmetic, which for f16 is f32's. */
static inline double kn_roundoff(kiln_type type)
{
    return type == KILN_F64 ? 0x1p-53 : 0x1p-24;
}

/* A sum with twice the digits of a double, since f64 results are held against it too. Start from {0}. */
typedef struct kn_exact_sum {
    double high;
    double low;
} kn_exact_sum;

void kn_exact_add(kn_exact_sum *sum, double term);

static inline double kn_exact_total(kn_exact_sum sum)
{
    return sum.high + sum.low;
}

/* Each of these notes a mistake, unless there is one already. `what` is a noun, which the index follows. */

void kn_expect(kn_exam *exam, const char *what, size_t index, double got, double expected, double tolerance);

/* The element must be a rounding to its type of a number within the tolerance. NaN matches NaN. */
void kn_expect_number(kn_exam *exam, const char *what, const kn_array *got, size_t index, double expected,
                      double tolerance);

/* `expected` wraps to the element's type. */
void kn_expect_integer(kn_exam *exam, const char *what, const kn_array *got, size_t index, uint64_t expected);

#endif
