/* Where a frame's origin lies. A float keeps seven digits of a value's distance from there. */
#ifndef KN_SVM_KERNEL_CENTRE_H
#define KN_SVM_KERNEL_CENTRE_H

#include "svm/kernel/frame.h"

/* Sets the frame's centre to the median of a few of these rows: in every feature, or else only in those whose values
 * lie far from zero and close together, such as a year or a latitude. */
kiln_status kn_find_centre(kn_frame *frame, const kiln_svm_data *data, const uint32_t *rows, uint64_t count,
                           bool every_feature);

#endif
