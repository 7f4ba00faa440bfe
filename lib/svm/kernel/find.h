/* Finding the fastest tile configuration for the matrix product in the SVM's kernels. */
#ifndef KN_SVM_KERNEL_FIND_H
#define KN_SVM_KERNEL_FIND_H

#include "svm/kernel/device.h"

/* Does what kiln_svm_find does, on a dense kernel matrix of this size. */
kiln_status kn_svm_find(kiln_queue *queue, kiln_findings **findings, kn_gemm_size size, const kiln_find_params *params);

#endif
