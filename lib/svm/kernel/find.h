/* Finding the fastest form of the product in the SVM's kernels. */
#ifndef KN_SVM_KERNEL_FIND_H
#define KN_SVM_KERNEL_FIND_H

#include "svm/kernel/device.h"

/* kiln_svm_find, on this many lines of this many values of dense points. */
kiln_status kn_svm_find(kiln_queue *queue, kiln_findings **findings, kn_gemm_size size, const kiln_find_params *params);

#endif
