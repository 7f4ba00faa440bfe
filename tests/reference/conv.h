/* 2-D convolution in plain C and in double, on row-major arrays, and how far an algorithm may be from it. */
#ifndef KILN_TEST_REFERENCE_CONV_H
#define KILN_TEST_REFERENCE_CONV_H

#include "support/views.h"

typedef struct conv_problem {
    int64_t batch;
    int64_t channels; /* of one group */
    int64_t outputs;  /* likewise */
    int64_t image[2];
    int64_t filter[2];
    kiln_conv_params params;
} conv_problem;

shape conv_input_shape(const conv_problem *of);
shape conv_filter_shape(const conv_problem *of);
shape conv_output_shape(const conv_problem *of);

typedef struct conv_answer {
    double value;
    double sum_error;      /* the most that f32 sums can be off by, in any order */
    double winograd_error; /* infinite if the tile holds a NaN */
} conv_answer;

/* The bias may be NULL. The caller frees the result. */
conv_answer *reference_conv(const conv_problem *problem, const double *in, const double *filters, const double *bias);

bool conv_is_close(kiln_type type, kiln_conv_algo algo, double got, conv_answer expected);

/* Whether the filter, the stride and the dilation are those that kiln/conv.h names. */
bool conv_suits_winograd(const conv_problem *problem);

#endif
