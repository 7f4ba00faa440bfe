#include "formats/libsvm_data.h"

#include <string.h>

bool kn_is_class_label(double label)
{
    return label >= INT32_MIN && label <= INT32_MAX && label == (int32_t)label;
}

static kiln_status scan_label(kn_scanner *scanner, double *label, bool classes)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    if (memchr(word.start, ':', (size_t)(word.end - word.start)) &&
        !memchr(word.start, ',', (size_t)(word.end - word.start)))
        return KN_SCAN_FAIL(scanner, word, "is a feature, but a row starts with its label");
    KN_TRY(kn_scan_number(scanner, label, word, "a label"));
    if (classes && !kn_is_class_label(*label))
        return KN_SCAN_FAIL(scanner, word, "is not a whole number of 32 bits, as the label of a class must be");
    return KILN_OK;
}

kiln_status kn_libsvm_data_parse(kn_libsvm_data *data, kn_bytes *text, const char *name, bool classes)
{
    *data = (kn_libsvm_data){0};
    kn_scanner scanner;
    KN_TRY(kn_scanner_init(&scanner, text, name));
    while (kn_scanner_next_line(&scanner)) {
        double label = 0;
        KN_TRY(scan_label(&scanner, &label, classes));
        kn_bytes_append(&data->labels, &label, sizeof label);
        KN_TRY(kn_sparse_scan_row(&data->features, &scanner));
    }
    return kn_bytes_status(&data->labels);
}

void kn_libsvm_data_release(kn_libsvm_data *data)
{
    kn_sparse_release(&data->features);
    free(data->labels.data);
    *data = (kn_libsvm_data){0};
}
