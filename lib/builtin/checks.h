/* What the self-test does for each op. An exam's `op` says which of a function's ops it is. */
#ifndef KN_BUILTIN_CHECKS_H
#define KN_BUILTIN_CHECKS_H

#include "builtin/exam.h"

#include <kiln/ops.h>
#include <kiln/svm.h>

typedef struct kn_cases {
    kn_exam_fn run;
    size_t count;
} kn_cases;

extern const kn_cases kn_elementwise_cases; /* a kiln_elementwise_op */
extern const kn_cases kn_quantized_cases;   /* the same */
extern const kn_cases kn_convert_cases;
extern const kn_cases kn_reduce_cases;   /* a kiln_reduction */
extern const kn_cases kn_softmax_cases;  /* 0 or KILN_SOFTMAX_LOG */
extern const kn_cases kn_gradient_cases; /* the same */
extern const kn_cases kn_histogram_cases;
extern const kn_cases kn_stats_cases;
extern const kn_cases kn_matmul_cases;
extern const kn_cases kn_conv_cases; /* a kiln_conv_algo */
extern const kn_cases kn_svm_cases;  /* a KN_SVM_OP */

#define KN_SVM_KERNEL_COUNT (KILN_SVM_PRECOMPUTED + 1)
#define KN_SVM_OP(type, kernel) ((type)*KN_SVM_KERNEL_COUNT + (kernel))

/* The order of two elements of one type, as for qsort. NaN equals everything. */
static inline int kn_compare_elements(const kn_array *a, size_t i, const kn_array *b, size_t j)
{
    double x = a->numbers[i];
    double y = b->numbers[j];
    if (x != y || kn_is_float(a->tensor.type))
        return (x > y) - (x < y);
    /* Integers that round to one double have one sign. */
    return (a->integers[i] > b->integers[j]) - (a->integers[i] < b->integers[j]);
}

#endif
