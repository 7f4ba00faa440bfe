#include "svm/data/classes.h"

#include "base/number.h"

#include <string.h>

enum {
    TABLE_BITS = 13,
    NO_CLASS = KILN_SVM_MAX_CLASSES
};

uint32_t kn_class_number(kn_label_set *set, int32_t label)
{
    _Static_assert(sizeof set->table == sizeof *set->table << TABLE_BITS, "the hash must span the table");
    uint32_t at = (uint32_t)label * UINT32_C(0x9e3779b1) >> (32 - TABLE_BITS);
    while (set->table[at] && set->labels[set->table[at] - 1] != label)
        at = (at + 1) % (1U << TABLE_BITS);
    if (!set->table[at] && set->count < KILN_SVM_MAX_CLASSES) {
        set->labels[set->count++] = label;
        set->table[at] = (uint16_t)set->count;
    }
    return set->table[at] ? set->table[at] - 1U : NO_CLASS;
}

static kiln_status number_classes(kn_classes *classes, const char *op, const double *labels, const double *weights,
                                  uint32_t row_count)
{
    kn_label_set set = {0};
    for (uint32_t row = 0; row < row_count; row++) {
        double label = labels ? labels[row] : 0;
        if (!kn_is_class_label(label))
            return KN_INVALID("%s: row %u (counting from 0) has label %s; a class's is a whole number of 32 bits", op,
                              (unsigned)row, kn_number(label).text);
        bool has_weight = !weights || weights[row] != 0;
        classes->class_of[row] = has_weight ? kn_class_number(&set, (int32_t)label) : NO_CLASS;
        if (has_weight && classes->class_of[row] == NO_CLASS)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: there are more than %d classes", op, KILN_SVM_MAX_CLASSES);
    }
    classes->count = set.count;
    memcpy(classes->labels, set.labels, set.count * sizeof *set.labels);
    return KILN_OK;
}

static kiln_status group_rows(kn_classes *classes, uint32_t row_count)
{
    /* LIBSVM swaps the classes -1 and +1, so that a positive decision value means +1. */
    bool swap = classes->count == 2 && classes->labels[0] == -1 && classes->labels[1] == 1;
    if (swap) {
        classes->labels[0] = 1;
        classes->labels[1] = -1;
    }
    KILN_TRY(KN_NEW(classes->starts, classes->count + 1));
    KILN_TRY(KN_NEW(classes->rows, row_count));
    for (uint32_t row = 0; row < row_count; row++) {
        uint32_t *own = &classes->class_of[row];
        *own = *own == NO_CLASS ? classes->count : *own ^ swap;
        classes->starts[*own]++;
    }
    for (uint32_t c = 0; c < classes->count; c++)
        classes->starts[c + 1] += classes->starts[c];
    for (uint32_t row = row_count; row-- > 0;)
        classes->rows[--classes->starts[classes->class_of[row]]] = row;
    return KILN_OK;
}

kiln_status kn_classes_find(kn_classes *classes, const char *op, const double *labels, const double *weights,
                            uint32_t row_count)
{
    *classes = (kn_classes){0};
    KILN_TRY(KN_NEW(classes->labels, KILN_SVM_MAX_CLASSES));
    KILN_TRY(KN_NEW(classes->class_of, row_count));
    KILN_TRY(number_classes(classes, op, labels, weights, row_count));
    return group_rows(classes, row_count);
}

void kn_classes_release(kn_classes *classes)
{
    free(classes->labels);
    free(classes->class_of);
    free(classes->starts);
    free(classes->rows);
    *classes = (kn_classes){0};
}
