#include "svm/data/classes.h"

#include "base/number.h"
#include "svm/data/libsvm_data.h"

enum {
    TABLE_BITS = 13,
    TABLE_SIZE = 1 << TABLE_BITS,
    NO_CLASS = KILN_SVM_MAX_CLASSES
};

/* The hash table uses linear probing. An entry is a class's number plus one, or 0 if it is free. */
static uint16_t *entry_for(uint16_t *table, const kn_classes *classes, int32_t label)
{
    uint32_t at = (uint32_t)label * UINT32_C(0x9e3779b1) >> (32 - TABLE_BITS);
    while (table[at] && classes->labels[table[at] - 1] != label)
        at = (at + 1) % TABLE_SIZE;
    return &table[at];
}

static kiln_status number_classes(kn_classes *classes, const char *op, const double *labels, const double *weights,
                                  uint32_t row_count)
{
    uint16_t table[TABLE_SIZE] = {0};
    for (uint32_t row = 0; row < row_count; row++) {
        double label = labels ? labels[row] : 0;
        if (!kn_is_class_label(label))
            return KN_INVALID("%s: row %u (counting from 0) has label %s; a class's is a whole number of 32 bits", op,
                              (unsigned)row, kn_number(label).text);
        classes->class_of[row] = NO_CLASS;
        if (weights && weights[row] == 0)
            continue;
        uint16_t *entry = entry_for(table, classes, (int32_t)label);
        if (!*entry && classes->count == KILN_SVM_MAX_CLASSES)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: there are more than %d classes", op, KILN_SVM_MAX_CLASSES);
        if (!*entry) {
            classes->labels[classes->count++] = (int32_t)label;
            *entry = (uint16_t)classes->count;
        }
        classes->class_of[row] = *entry - 1U;
    }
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
