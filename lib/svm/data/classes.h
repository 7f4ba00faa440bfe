/* The classes of training rows, in LIBSVM's order. */
#ifndef KN_SVM_DATA_CLASSES_H
#define KN_SVM_DATA_CLASSES_H

#include "base/error.h"

typedef struct kn_classes {
    uint32_t count;
    int32_t *labels;
    uint32_t *class_of; /* for each row; `count` for a row of weight 0 */
    uint32_t *rows;     /* the row numbers, grouped by class and ascending within it; those of weight 0 come last */
    uint32_t *starts;   /* where each class starts in `rows`, and then where the rows of weight 0 do */
} kn_classes;

/* With NULL labels there is one class. `weights` may be NULL. Release the classes whether or not this succeeds. */
kiln_status kn_classes_find(kn_classes *classes, const char *op, const double *labels, const double *weights,
                            uint32_t row_count);
void kn_classes_release(kn_classes *classes);

#endif
