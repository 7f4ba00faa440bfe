/* The range files of LIBSVM's svm-scale: the interval that each feature had, and the one that it is mapped to. */
#ifndef KN_SVM_DATA_LIBSVM_RANGE_H
#define KN_SVM_DATA_LIBSVM_RANGE_H

#include "base/scanner.h"

typedef struct kn_interval {
    double least;
    double most;
} kn_interval;

typedef struct kn_feature_range {
    int32_t index;
    kn_interval seen;
} kn_feature_range;

typedef struct kn_libsvm_range {
    bool scales_labels;
    kn_interval label_target; /* these two only if it does */
    kn_interval labels_seen;
    kn_interval target;
    kn_feature_range *features; /* by ascending index; one that was constant is left out */
    size_t feature_count;
} kn_libsvm_range;

/* Release the range whether or not this succeeds. */
kiln_status kn_libsvm_range_parse(kn_libsvm_range *range, kn_bytes *text, const char *name);

/* The same within another file, up to a line with the word `last`; with NULL, to the end. */
kiln_status kn_libsvm_range_scan(kn_libsvm_range *range, kn_scanner *scanner, const char *last);
void kn_libsvm_range_print(kn_bytes *text, const kn_libsvm_range *range);
void kn_libsvm_range_release(kn_libsvm_range *range);

#endif
