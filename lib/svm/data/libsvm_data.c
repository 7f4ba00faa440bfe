#include "svm/data/libsvm_data.h"

#include "base/file.h"
#include "svm/data/classes.h"

static kiln_status scan_label(kn_scanner *scanner, double *label, kn_label_set *classes)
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
    if (kn_class_number(classes, (int32_t)*label) == KILN_SVM_MAX_CLASSES)
        return KN_SCAN_FAIL(scanner, word, "is one class more than the limit of %d; is this data for regression?",
                            KILN_SVM_MAX_CLASSES);
    return KILN_OK;
}

kiln_status kn_libsvm_data_parse(kn_libsvm_data *data, kn_bytes *text, const char *name, bool classes)
{
    *data = (kn_libsvm_data){0};
    kn_label_set met = {0};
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

kiln_status kn_dataset_finish(kiln_svm_dataset **dataset, kiln_status status)
{
    if (status != KILN_OK) {
        kiln_svm_dataset_destroy(dataset);
        return status;
    }
    kiln_svm_dataset *made = *dataset;
    made->view = kn_sparse_view(&made->contents.features);
    made->info.data = &made->view;
    made->info.labels = (const void *)made->contents.labels.data;
    return KILN_OK;
}

static kiln_status parse_dataset(kiln_svm_dataset **dataset, kn_bytes *text, const char *default_name,
                                 const kiln_svm_dataset_params *params)
{
    KILN_TRY(kn_bytes_status(text));
    KILN_TRY(KN_NEW(*dataset, 1));
    const char *name = params->name ? params->name : default_name;
    return kn_dataset_finish(dataset, kn_libsvm_data_parse(&(*dataset)->contents, text, name, params->classes));
}

kiln_status kiln_svm_dataset_load(kiln_svm_dataset **dataset, const char *path, const kiln_svm_dataset_params *params)
{
    KN_REQUIRE("load dataset", dataset);
    *dataset = NULL;
    KN_REQUIRE("load dataset", path);
    kiln_svm_dataset_params taken = KILN_SVM_DATASET_PARAMS_INIT;
    KILN_TRY(kn_take_params("load dataset", &taken, params));
    kn_bytes text;
    KILN_TRY(kn_load_file(&text, path));
    kiln_status status = parse_dataset(dataset, &text, path, &taken);
    free(text.data);
    return status;
}

kiln_status kiln_svm_dataset_parse(kiln_svm_dataset **dataset, const void *bytes, size_t size,
                                   const kiln_svm_dataset_params *params)
{
    KN_REQUIRE("parse dataset", dataset);
    *dataset = NULL;
    if (size > 0)
        KN_REQUIRE("parse dataset", bytes);
    kiln_svm_dataset_params taken = KILN_SVM_DATASET_PARAMS_INIT;
    KILN_TRY(kn_take_params("parse dataset", &taken, params));
    /* The scanner needs a closing NUL, and writes only to UTF-16. */
    kn_bytes borrowed = {.data = kn_drop_const(bytes), .size = size};
    if (taken.is_terminated && bytes && ((const char *)bytes)[size] == '\0' && !kn_has_utf16_mark(&borrowed))
        return parse_dataset(dataset, &borrowed, "data", &taken);
    kn_bytes text = {0};
    kn_bytes_append(&text, bytes, size);
    kiln_status status = parse_dataset(dataset, &text, "data", &taken);
    free(text.data);
    return status;
}

void kiln_svm_dataset_destroy(kiln_svm_dataset **dataset)
{
    if (!dataset || !*dataset)
        return;
    kn_libsvm_data_release(&(*dataset)->contents);
    free(*dataset);
    *dataset = NULL;
}

const kiln_svm_dataset_info *kiln_svm_dataset_describe(const kiln_svm_dataset *dataset)
{
    return dataset ? &dataset->info : NULL;
}
