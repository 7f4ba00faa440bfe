/* Training rows grouped by class, in LIBSVM's order of classes. */
#ifndef KN_SVM_CLASSES_H
#define KN_SVM_CLASSES_H

#include "base/error.h"

typedef struct kn_classes {
    uint32_t count;
    int32_t *labels;
    uint32_t *sizes;
    uint32_t *starts; /* of each class among the points, and then the number of points */
    uint32_t *rows;   /* of the data, for each point; UINT32_MAX for padding */
} kn_classes;

/* Finds the labels and the sizes. Release the classes whether or not this succeeds. */
kiln_status kn_classes_find(kn_classes *classes, const double *labels, uint32_t row_count);

/* Sets the starts, each a multiple of `alignment`, and the rows, which keep their order within a class. */
kiln_status kn_classes_place(kn_classes *classes, const double *labels, uint32_t row_count, uint32_t alignment);

void kn_classes_release(kn_classes *classes);

#endif
