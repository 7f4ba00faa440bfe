#include "svm/classes.h"

#include "base/arith.h"
#include "base/number.h"
#include "formats/libsvm_data.h"

#include <string.h>

/* classes->count for a label that is new. */
static uint32_t class_of(const kn_classes *classes, double label)
{
    uint32_t found = 0;
    while (found < classes->count && classes->labels[found] != (int32_t)label)
        found++;
    return found;
}

kiln_status kn_classes_find(kn_classes *classes, const double *labels, uint32_t row_count)
{
    *classes = (kn_classes){0};
    KN_TRY(KN_NEW(classes->labels, KILN_SVM_MAX_CLASSES));
    KN_TRY(KN_NEW(classes->sizes, KILN_SVM_MAX_CLASSES));
    for (uint32_t row = 0; row < row_count; row++) {
        if (!kn_is_class_label(labels[row]))
            return KN_INVALID(
                "svm train: row %u (counting from 0) has label %s; a class's is a whole number of 32 bits",
                (unsigned)row, kn_number(labels[row]).text);
        uint32_t own = class_of(classes, labels[row]);
        if (own == KILN_SVM_MAX_CLASSES)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm train: there are more than %d classes", KILN_SVM_MAX_CLASSES);
        if (own == classes->count)
            classes->labels[classes->count++] = (int32_t)labels[row];
        classes->sizes[own]++;
    }
    /* So that a positive decision means +1. */
    if (classes->count == 2 && classes->labels[0] == -1 && classes->labels[1] == 1) {
        classes->labels[0] = 1;
        classes->labels[1] = -1;
        classes->sizes[0] = classes->sizes[1];
        classes->sizes[1] = row_count - classes->sizes[0];
    }
    return KILN_OK;
}

kiln_status kn_classes_place(kn_classes *classes, const double *labels, uint32_t row_count, uint32_t alignment)
{
    KN_TRY(KN_NEW(classes->starts, classes->count + 1));
    for (uint32_t c = 0; c < classes->count; c++) {
        classes->starts[c + 1] = classes->starts[c] + (uint32_t)kn_round_up(classes->sizes[c], alignment);
        classes->sizes[c] = 0; /* counted again as the rows are placed */
    }
    size_t points = classes->starts[classes->count];
    KN_TRY(KN_NEW(classes->rows, points));
    memset(classes->rows, 0xff, points * sizeof *classes->rows);
    for (uint32_t row = 0; row < row_count; row++) {
        uint32_t own = class_of(classes, labels[row]);
        classes->rows[classes->starts[own] + classes->sizes[own]++] = row;
    }
    return KILN_OK;
}

void kn_classes_release(kn_classes *classes)
{
    free(classes->labels);
    free(classes->sizes);
    free(classes->starts);
    free(classes->rows);
    *classes = (kn_classes){0};
}
