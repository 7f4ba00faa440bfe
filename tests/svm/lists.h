/* The tests of the SVM, by file. */
#ifndef KILN_TEST_SVM_LISTS_H
#define KILN_TEST_SVM_LISTS_H

#include "support/models.h"

/* These run for each variant of the kernels. */
test_list extreme_tests(void);
test_list finding_tests(void);
test_list large_model_tests(void);
test_list layout_tests(void);
test_list prediction_tests(void);
test_list probability_tests(void);
test_list memory_tests(void);
test_list round_tests(void);
test_list tensor_tests(void);
test_list training_tests(void);
test_list validation_tests(void);
test_list weight_tests(void);

/* These are about the host's part. */
test_list pass_tests(void);
test_list progress_tests(void);
test_list queue_tests(void);
test_list scheduling_tests(void);
test_list refusal_tests(void);
test_list scaling_tests(void);

#endif
