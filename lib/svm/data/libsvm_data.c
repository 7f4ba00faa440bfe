#include "svm/data/libsvm_data.h"

#include <string.h>

bool kn_is_class_label(double label)
{
    return label >= INT32_MIN && label <= INT32_MAX && label == (int32_t)label;
}

/* The labels met so far, ascending. */
typedef struct class_set {
    size_t count;
    int32_t labels[KILN_SVM_MAX_CLASSES];
} class_set;

/* False if there is no room for a new one. */
static bool add_class(class_set *set, int32_t label)
{
    size_t place = 0;
    for (size_t span = set->count; span > 1; span -= span / 2)
        place += set->labels[place + span / 2] <= label ? span / 2 : 0;
    if (set->count > 0 && set->labels[place] == label)
        return true;
    if (set->count == KILN_SVM_MAX_CLASSES)
        return false;
    place += set->count > 0 && set->labels[place] < label;
    memmove(set->labels + place + 1, set->labels + place, (set->count++ - place) * sizeof label);
    set->labels[place] = label;
    return true;
}

static kiln_status scan_label(kn_scanner *scanner, double *label, class_set *classes)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    kiln_status status = kn_scan_number(scanner, label, word, "a label");
    if (status != KILN_OK && kn_word_find(word, ':') && !kn_word_find(word, ','))
        return KN_SCAN_FAIL(scanner, word, "is a feature, but a row starts with its label");
    if (status != KILN_OK || !classes)
        return status;
    if (!kn_is_class_label(*label))
        return KN_SCAN_FAIL(
            scanner, word,
            "is not a whole number of 32 bits, as the label of a class must be; is this data for regression?");
    if (!add_class(classes, (int32_t)*label))
        return KN_SCAN_FAIL(scanner, word, "is one class more than the limit of %d; is this data for regression?",
                            KILN_SVM_MAX_CLASSES);
    return KILN_OK;
}

kiln_status kn_libsvm_data_parse(kn_libsvm_data *data, kn_bytes *text, const char *name, bool classes)
{
    *data = (kn_libsvm_data){0};
    class_set met = {0};
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, name));
    while (kn_scanner_next_line(&scanner)) {
        double label = 0;
        KILN_TRY(scan_label(&scanner, &label, classes ? &met : NULL));
        kn_bytes_append(&data->labels, &label, sizeof label);
        KILN_TRY(kn_sparse_scan_row(&data->features, &scanner));
    }
    return kn_bytes_status(&data->labels);
}

void kn_libsvm_data_release(kn_libsvm_data *data)
{
    kn_sparse_release(&data->features);
    free(data->labels.data);
    *data = (kn_libsvm_data){0};
}
