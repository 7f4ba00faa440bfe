#include "formats/libsvm_model.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

typedef enum key {
    SVM_TYPE,
    KERNEL_TYPE,
    DEGREE,
    GAMMA,
    COEF0,
    NR_CLASS,
    TOTAL_SV,
    RHO,
    LABEL,
    PROB_A,
    PROB_B,
    PROB_DENSITY_MARKS,
    NR_SV,
    KEY_COUNT
} key;

static const char *const key_names[KEY_COUNT] = {"svm_type", "kernel_type",        "degree", "gamma", "coef0",
                                                 "nr_class", "total_sv",           "rho",    "label", "probA",
                                                 "probB",    "prob_density_marks", "nr_sv"};

/* Keys come in any order, and the length of one's list depends on another. So the header is first split into its lines:
 * each scanner here stands just after its key, or has no line. */
typedef struct header {
    kn_scanner lines[KEY_COUNT];
    kn_scanner end;
} header;

static kiln_status split_header(header *head, kn_scanner *scanner)
{
    *head = (header){0};
    while (kn_scanner_next_line(scanner)) {
        kn_word word;
        kn_scanner_next_word(scanner, &word);
        if (kn_word_is(word, "SV")) {
            head->end = *scanner;
            return KILN_OK;
        }
        size_t found = 0;
        while (found < KEY_COUNT && !kn_word_is(word, key_names[found]))
            found++;
        if (found == KEY_COUNT)
            return KN_SCAN_FAIL(scanner, word, "is not a key of a LIBSVM model's header");
        if (head->lines[found].line)
            return KN_SCAN_FAIL(scanner, word, "is already on line %" PRIu64, head->lines[found].line_number);
        head->lines[found] = *scanner;
    }
    return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "the file ends before the line \"SV\" of a LIBSVM model");
}

/* Gives the key's line, once it is known to hold `count` words. */
static kiln_status open_line(kn_scanner *line, const header *head, key which, size_t count)
{
    *line = head->lines[which];
    if (!line->line)
        return KN_SCAN_FAIL(&head->end, kn_scanner_here(&head->end), "the header has no %s", key_names[which]);
    kn_scanner rest = *line;
    kn_word word;
    size_t found = 0;
    while (kn_scanner_next_word(&rest, &word))
        found++;
    if (found != count)
        return KN_SCAN_FAIL(line, kn_scanner_here(line), "%s has %zu values, but needs %zu", key_names[which], found,
                            count);
    return KILN_OK;
}

static kiln_status take_number(kn_scanner *line, double *value, const char *role)
{
    kn_word word;
    kn_scanner_next_word(line, &word);
    return kn_scan_number(line, value, word, role);
}

static kiln_status take_integer(kn_scanner *line, int64_t *value, key which, int64_t least, int64_t most)
{
    kn_word word;
    kn_scanner_next_word(line, &word);
    return kn_scan_integer(line, value, word, key_names[which], least, most);
}

static kiln_status take_numbers(double **values, const header *head, key which, size_t count)
{
    kn_scanner line;
    KN_TRY(open_line(&line, head, which, count));
    KN_TRY(KN_NEW(*values, count));
    for (size_t i = 0; i < count; i++)
        KN_TRY(take_number(&line, &(*values)[i], key_names[which]));
    return KILN_OK;
}

static kiln_status take_kind(kn_libsvm_model *model, const header *head)
{
    kn_scanner line;
    kn_word word;
    KN_TRY(open_line(&line, head, SVM_TYPE, 1));
    kn_scanner_next_word(&line, &word);
    model->type = kn_word_is(word, "nu_svc") ? KILN_SVM_NU_SVC : KILN_SVM_C_SVC;
    model->kernel = KILN_SVM_RBF;
    if (model->type != KILN_SVM_NU_SVC && !kn_word_is(word, "c_svc")) {
        kn_scanner_set_error(&line, word, "is not a type of model that Kiln applies; those are c_svc and nu_svc");
        return KILN_ERR_UNSUPPORTED;
    }
    KN_TRY(open_line(&line, head, KERNEL_TYPE, 1));
    kn_scanner_next_word(&line, &word);
    if (!kn_word_is(word, "rbf")) {
        kn_scanner_set_error(&line, word, "is not a kernel that Kiln has; it has rbf");
        return KILN_ERR_UNSUPPORTED;
    }
    KN_TRY(open_line(&line, head, GAMMA, 1));
    KN_TRY(take_number(&line, &model->gamma, "gamma"));
    return model->gamma < 0 ? KN_SCAN_FAIL(&line, kn_scanner_here(&line), "gamma is negative") : KILN_OK;
}

static kiln_status take_classes(kn_libsvm_model *model, uint64_t *total, const header *head)
{
    kn_scanner line;
    int64_t value = 0;
    KN_TRY(open_line(&line, head, NR_CLASS, 1));
    KN_TRY(take_integer(&line, &value, NR_CLASS, 1, KILN_SVM_MAX_CLASSES));
    model->classes = (size_t)value;
    KN_TRY(KN_NEW(model->labels, model->classes));
    KN_TRY(KN_NEW(model->class_sizes, model->classes));
    KN_TRY(open_line(&line, head, LABEL, model->classes));
    for (size_t i = 0; i < model->classes; i++) {
        KN_TRY(take_integer(&line, &value, LABEL, INT32_MIN, INT32_MAX));
        model->labels[i] = (int32_t)value;
    }
    *total = 0;
    KN_TRY(open_line(&line, head, NR_SV, model->classes));
    for (size_t i = 0; i < model->classes; i++) {
        KN_TRY(take_integer(&line, &value, NR_SV, 0, INT32_MAX));
        model->class_sizes[i] = (uint64_t)value;
        *total += (uint64_t)value;
    }
    KN_TRY(open_line(&line, head, TOTAL_SV, 1));
    KN_TRY(take_integer(&line, &value, TOTAL_SV, 0, INT32_MAX));
    if ((uint64_t)value != *total)
        return KN_SCAN_FAIL(&line, kn_scanner_here(&line), "total_sv is %" PRId64 ", but nr_sv adds up to %" PRIu64,
                            value, *total);
    return KILN_OK;
}

static kiln_status take_pairs(kn_libsvm_model *model, const header *head)
{
    size_t pairs = kn_pair_count(model->classes);
    KN_TRY(take_numbers(&model->rho, head, RHO, pairs));
    if (!head->lines[PROB_A].line && !head->lines[PROB_B].line)
        return KILN_OK;
    KN_TRY(take_numbers(&model->sigmoid_a, head, PROB_A, pairs));
    return take_numbers(&model->sigmoid_b, head, PROB_B, pairs);
}

static kiln_status take_vectors(kn_libsvm_model *model, kn_bytes *coefficients, kn_scanner *scanner, uint64_t total)
{
    while (kn_scanner_next_line(scanner)) {
        if (model->vectors.rows == total)
            return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "more support vectors than total_sv, %" PRIu64,
                                total);
        for (size_t i = 1; i < model->classes; i++) {
            double coefficient = 0;
            KN_TRY(take_number(scanner, &coefficient, "a coefficient"));
            kn_bytes_append(coefficients, &coefficient, sizeof coefficient);
        }
        KN_TRY(kn_sparse_scan_row(&model->vectors, scanner));
        /* Nothing else would show a cut within the last vector. */
        if (scanner->line_end == scanner->end && model->vectors.rows == total)
            return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner),
                                "the file may be truncated: its last line has no line end; if it is whole, add one");
    }
    if (model->vectors.rows < total)
        return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner),
                            "the file is truncated: it has %" PRIu64 " of %" PRIu64 " support vectors",
                            model->vectors.rows, total);
    return kn_bytes_status(coefficients);
}

kiln_status kn_libsvm_model_parse(kn_libsvm_model *model, kn_bytes *text, const char *name)
{
    *model = (kn_libsvm_model){0};
    kn_scanner scanner;
    header head;
    uint64_t total = 0;
    KN_TRY(kn_scanner_init(&scanner, text, name));
    KN_TRY(split_header(&head, &scanner));
    KN_TRY(take_kind(model, &head));
    KN_TRY(take_classes(model, &total, &head));
    KN_TRY(take_pairs(model, &head));
    kn_bytes coefficients = {0};
    kiln_status status = take_vectors(model, &coefficients, &scanner, total);
    model->coefficients = (void *)coefficients.data;
    return status;
}

static void print_numbers(kn_bytes *text, key which, const double *values, size_t count)
{
    kn_bytes_print(text, "%s", key_names[which]);
    for (size_t i = 0; i < count; i++)
        kn_bytes_print(text, " %s", kn_number_with_digits(values[i], 17).text);
    kn_bytes_print(text, "\n");
}

static void print_header(kn_bytes *text, const kn_libsvm_model *model)
{
    size_t pairs = kn_pair_count(model->classes);
    kn_bytes_print(text, "svm_type %s\nkernel_type rbf\n", model->type == KILN_SVM_NU_SVC ? "nu_svc" : "c_svc");
    print_numbers(text, GAMMA, &model->gamma, 1);
    kn_bytes_print(text, "nr_class %zu\ntotal_sv %" PRIu64 "\n", model->classes, model->vectors.rows);
    print_numbers(text, RHO, model->rho, pairs);
    kn_bytes_print(text, "label");
    for (size_t i = 0; i < model->classes; i++)
        kn_bytes_print(text, " %" PRId32, model->labels[i]);
    kn_bytes_print(text, "\n");
    if (model->sigmoid_a) {
        print_numbers(text, PROB_A, model->sigmoid_a, pairs);
        print_numbers(text, PROB_B, model->sigmoid_b, pairs);
    }
    kn_bytes_print(text, "nr_sv");
    for (size_t i = 0; i < model->classes; i++)
        kn_bytes_print(text, " %" PRIu64, model->class_sizes[i]);
    kn_bytes_print(text, "\nSV\n");
}

void kn_libsvm_model_print(kn_bytes *text, const kn_libsvm_model *model)
{
    print_header(text, model);
    const double *coefficient = model->coefficients;
    for (uint64_t row = 0; row < model->vectors.rows; row++) {
        for (size_t i = 1; i < model->classes; i++)
            kn_bytes_print(text, "%s ", kn_number(*coefficient++).text);
        kn_sparse_print_row(text, &model->vectors, row);
        kn_bytes_print(text, "\n");
    }
}

void kn_libsvm_model_release(kn_libsvm_model *model)
{
    free(model->labels);
    free(model->class_sizes);
    free(model->rho);
    free(model->sigmoid_a);
    free(model->sigmoid_b);
    free(model->coefficients);
    kn_sparse_release(&model->vectors);
    *model = (kn_libsvm_model){0};
}
