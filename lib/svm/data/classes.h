/* The classes of training rows, in LIBSVM's order. */
#ifndef KN_SVM_DATA_CLASSES_H
#define KN_SVM_DATA_CLASSES_H

#include "base/memory.h"

#include <kiln/svm_data.h>

/* Whether a model file can hold this label of a class. */
static inline bool kn_is_class_label(double label)
{
    return label >= INT32_MIN && label <= INT32_MAX && label == (int32_t)label;
}

/* The labels in the order of their first appearance. Start from {0}. */
typedef struct kn_label_set {
    uint32_t count;
    int32_t labels[KILN_SVM_MAX_CLASSES];
    uint16_t table[2 * KILN_SVM_MAX_CLASSES]; /* a hash table of each class's number plus one; 0 is a free entry */
} kn_label_set;

/* Gives the number of the label's class, which it adds if it is new; or KILN_SVM_MAX_CLASSES if the set is full. */
uint32_t kn_class_number(kn_label_set *set, int32_t label);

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
