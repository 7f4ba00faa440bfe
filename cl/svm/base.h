/* The definitions that every file of the SVM's programs starts from. */
#pragma once

#include "common/wide.h"
#include "svm/layout.h"

#define OUT_OF_LINE static __attribute__((noinline))
