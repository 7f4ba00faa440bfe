/* The self-test of prediction with a model of many support vectors, or of many classes. */
#ifndef KN_SVM_BUILTIN_LARGE_MODEL_H
#define KN_SVM_BUILTIN_LARGE_MODEL_H

#include "ops/common/selftest.h"

#define KN_LARGE_MODEL_CASES 3

kiln_status kn_check_large_model(kn_case *test);

#endif
