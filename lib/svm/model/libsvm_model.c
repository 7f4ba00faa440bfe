#include "svm/model/libsvm_model.h"

#include "base/libsvm_number.h"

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

#define NAME_COUNT 5 /* There are as many types as kernels. */
static const char *const type_names[NAME_COUNT] = {"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"};
static const char *const kernel_names[NAME_COUNT] = {"linear", "polynomial", "rbf", "sigmoid", "precomputed"};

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
            if (kn_scanner_next_word(scanner, &word))
                return KN_SCAN_FAIL(scanner, word, "follows \"SV\", which must have a line of its own");
            return KILN_OK;
        }
        size_t found = kn_word_index(word, key_names, KEY_COUNT);
        if (found == KEY_COUNT)
            return KN_SCAN_FAIL(scanner, word, "is not a key of a LIBSVM model's header");
        if (head->lines[found].line)
            return KN_SCAN_FAIL(scanner, word, "is already on line %" PRIu64, head->lines[found].line_number);
        head->lines[found] = *scanner;
    }
    return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "the file ends before the line \"SV\" of a LIBSVM model");
}

static bool has_key(const header *head, key which)
{
    return head->lines[which].line != NULL;
}

/* Fails with a message about a key's values as a whole. */
#define KEY_FAIL(head, which, ...) \
    KN_SCAN_FAIL(&(head)->lines[which], kn_scanner_here(&(head)->lines[which]), __VA_ARGS__)

/* Gives the key's line, once it is known to hold `count` words. Only then is memory taken for them, so a header cannot
 * ask for more than its own text justifies. */
static kiln_status open_line(kn_scanner *line, const header *head, key which, size_t count)
{
    *line = head->lines[which];
    if (!has_key(head, which))
        return KN_SCAN_FAIL(&head->end, kn_scanner_here(&head->end), "the header has no %s", key_names[which]);
    kn_scanner rest = *line;
    kn_word word;
    size_t found = 0;
    while (kn_scanner_next_word(&rest, &word))
        found++;
    if (found != count)
        return KEY_FAIL(head, which, "%s has %zu values, but needs %zu", key_names[which], found, count);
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
    KILN_TRY(open_line(&line, head, which, count));
    KILN_TRY(KN_NEW(*values, count));
    for (size_t i = 0; i < count; i++)
        KILN_TRY(take_number(&line, &(*values)[i], key_names[which]));
    return KILN_OK;
}

static kiln_status take_one_number(double *value, const header *head, key which)
{
    kn_scanner line;
    KILN_TRY(open_line(&line, head, which, 1));
    return take_number(&line, value, key_names[which]);
}

static kiln_status take_one_integer(int64_t *value, const header *head, key which, int64_t least, int64_t most)
{
    kn_scanner line;
    KILN_TRY(open_line(&line, head, which, 1));
    return take_integer(&line, value, which, least, most);
}

static kiln_status take_name(size_t *found, const header *head, key which, const char *const *names)
{
    kn_scanner line;
    kn_word word;
    KILN_TRY(open_line(&line, head, which, 1));
    kn_scanner_next_word(&line, &word);
    *found = kn_word_index(word, names, NAME_COUNT);
    if (*found == NAME_COUNT)
        return KN_SCAN_FAIL(&line, word, "is no %s; those are %s, %s, %s, %s and %s", key_names[which], names[0],
                            names[1], names[2], names[3], names[4]);
    return KILN_OK;
}

static kiln_status take_kernel_parameters(kn_libsvm_model *model, const header *head)
{
    int64_t degree = 0;
    if (kn_kernel_has_degree(model->kernel))
        KILN_TRY(take_one_integer(&degree, head, DEGREE, 0, INT32_MAX));
    model->degree = (int32_t)degree;
    if (kn_kernel_has_gamma(model->kernel))
        KILN_TRY(take_one_number(&model->gamma, head, GAMMA));
    if (kn_kernel_has_coef0(model->kernel))
        KILN_TRY(take_one_number(&model->coef0, head, COEF0));
    return model->gamma < 0 ? KEY_FAIL(head, GAMMA, "gamma is negative") : KILN_OK;
}

static kiln_status take_counts(kn_libsvm_model *model, uint64_t *total, const header *head)
{
    int64_t value = 0;
    KILN_TRY(take_one_integer(&value, head, NR_CLASS, 1, KILN_SVM_MAX_CLASSES));
    model->classes = (size_t)value;
    if (!kiln_svm_is_classifier(model->type) && model->classes != 2)
        return KEY_FAIL(head, NR_CLASS, "nr_class is %zu, but must be 2 for %s", model->classes,
                        type_names[model->type]);
    KILN_TRY(take_one_integer(&value, head, TOTAL_SV, 0, INT32_MAX));
    *total = (uint64_t)value;
    if (model->classes == 1 && *total > 0)
        return KEY_FAIL(head, TOTAL_SV, "total_sv must be 0 where nr_class is 1");
    return KILN_OK;
}

static kiln_status take_labels(kn_libsvm_model *model, const header *head)
{
    kn_scanner line;
    KILN_TRY(open_line(&line, head, LABEL, model->classes));
    KILN_TRY(KN_NEW(model->labels, model->classes));
    for (size_t i = 0; i < model->classes; i++) {
        kn_word word;
        int64_t label = 0;
        kn_scanner_next_word(&line, &word);
        KILN_TRY(kn_scan_integer(&line, &label, word, "a label", INT32_MIN, INT32_MAX));
        model->labels[i] = (int32_t)label;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (model->labels[earlier] == label)
                return KN_SCAN_FAIL(&line, word, "is the label of two classes");
    }
    return KILN_OK;
}

static kiln_status take_class_sizes(kn_libsvm_model *model, uint64_t total, const header *head)
{
    kn_scanner line;
    KILN_TRY(open_line(&line, head, NR_SV, model->classes));
    KILN_TRY(KN_NEW(model->class_sizes, model->classes));
    uint64_t sum = 0;
    for (size_t i = 0; i < model->classes; i++) {
        int64_t size = 0;
        KILN_TRY(take_integer(&line, &size, NR_SV, 0, INT32_MAX));
        model->class_sizes[i] = (uint64_t)size;
        sum += (uint64_t)size;
    }
    if (sum != total)
        return KEY_FAIL(head, TOTAL_SV, "total_sv is %" PRIu64 ", but nr_sv adds up to %" PRIu64, total, sum);
    return KILN_OK;
}

static kiln_status take_sigmoids(kn_libsvm_model *model, const header *head)
{
    if (!has_key(head, PROB_A) && !has_key(head, PROB_B))
        return KILN_OK;
    KILN_TRY(take_numbers(&model->sigmoid_a, head, PROB_A, kn_pair_count(model->classes)));
    return take_numbers(&model->sigmoid_b, head, PROB_B, kn_pair_count(model->classes));
}

static kiln_status take_laplace_scale(kn_libsvm_model *model, const header *head)
{
    if (!has_key(head, PROB_A))
        return KILN_OK;
    KILN_TRY(take_numbers(&model->sigmoid_a, head, PROB_A, 1));
    return model->sigmoid_a[0] < 0 ? KEY_FAIL(head, PROB_A, "probA, the scale of the errors, is negative") : KILN_OK;
}

bool kn_density_marks_ascend(const double *marks)
{
    for (size_t i = 1; i < KILN_SVM_DENSITY_MARKS; i++)
        if (marks[i] < marks[i - 1])
            return false;
    return true;
}

static kiln_status take_density_marks(kn_libsvm_model *model, const header *head)
{
    if (!has_key(head, PROB_DENSITY_MARKS))
        return KILN_OK;
    KILN_TRY(take_numbers(&model->density_marks, head, PROB_DENSITY_MARKS, KILN_SVM_DENSITY_MARKS));
    if (!kn_density_marks_ascend(model->density_marks))
        return KEY_FAIL(head, PROB_DENSITY_MARKS, "prob_density_marks do not ascend");
    return KILN_OK;
}

static kiln_status take_header(kn_libsvm_model *model, uint64_t *total, const header *head)
{
    size_t found = 0;
    KILN_TRY(take_name(&found, head, SVM_TYPE, type_names));
    model->type = (kiln_svm_type)found;
    KILN_TRY(take_name(&found, head, KERNEL_TYPE, kernel_names));
    model->kernel = (kiln_svm_kernel)found;
    KILN_TRY(take_kernel_parameters(model, head));
    KILN_TRY(take_counts(model, total, head));
    KILN_TRY(take_numbers(&model->rho, head, RHO, kn_pair_count(model->classes)));
    if (model->type == KILN_SVM_ONE_CLASS)
        return take_density_marks(model, head);
    if (kiln_svm_is_regression(model->type))
        return take_laplace_scale(model, head);
    KILN_TRY(take_labels(model, head));
    KILN_TRY(take_class_sizes(model, *total, head));
    return take_sigmoids(model, head);
}

bool kn_is_serial(double serial)
{
    return serial >= 1 && serial <= INT32_MAX && serial == (int32_t)serial;
}

static kiln_status take_serial(kn_sparse *vectors, kn_scanner *scanner)
{
    kn_word word;
    if (!kn_scanner_next_word(scanner, &word))
        return KN_SCAN_FAIL(scanner, word, "0:serial is missing");
    if (strncmp(word.start, "0:", 2) != 0)
        return KN_SCAN_FAIL(scanner, word, "is not 0:serial, as a vector of a precomputed kernel must be");
    word.start += 2;
    double serial = 0;
    KILN_TRY(kn_scan_number(scanner, &serial, word, "a serial number"));
    if (!kn_is_serial(serial))
        return KN_SCAN_FAIL(scanner, word, "is not a whole number from 1 to %d, as a serial number must be", INT32_MAX);
    if (kn_scanner_next_word(scanner, &word))
        return KN_SCAN_FAIL(scanner, word, "follows 0:serial, which is all that a vector of a precomputed kernel has");
    kn_sparse_add(vectors, 0, serial);
    return kn_sparse_end_row(vectors);
}

static kiln_status take_vector(kn_libsvm_model *model, kn_bytes *coefficients, kn_scanner *scanner)
{
    for (size_t i = 1; i < model->classes; i++) {
        double coefficient = 0;
        KILN_TRY(take_number(scanner, &coefficient, "a coefficient"));
        kn_bytes_append(coefficients, &coefficient, sizeof coefficient);
    }
    if (model->kernel == KILN_SVM_PRECOMPUTED)
        return take_serial(&model->vectors, scanner);
    return kn_sparse_scan_row(&model->vectors, scanner);
}

static kiln_status take_vectors(kn_libsvm_model *model, kn_bytes *coefficients, kn_scanner *scanner, uint64_t total)
{
    while (kn_scanner_next_line(scanner)) {
        if (model->vectors.rows == total)
            return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "more support vectors than total_sv, %" PRIu64,
                                total);
        KILN_TRY(take_vector(model, coefficients, scanner));
        /* A missing line end is the only sign that the file was cut within its last vector. */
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

kiln_status kn_libsvm_model_scan(kn_libsvm_model *model, kn_scanner *scanner)
{
    *model = (kn_libsvm_model){0};
    header head;
    uint64_t total = 0;
    KILN_TRY(split_header(&head, scanner));
    KILN_TRY(take_header(model, &total, &head));
    kn_bytes coefficients = {0};
    kiln_status status = take_vectors(model, &coefficients, scanner, total);
    model->coefficients = (void *)coefficients.data;
    return status;
}

static void print_numbers(kn_bytes *text, key which, const double *values, size_t count)
{
    kn_bytes_print(text, "%s", key_names[which]);
    for (size_t i = 0; i < count; i++) {
        char number[1 + KN_NUMBER_BYTES] = " ";
        kn_bytes_append(text, number, (size_t)(kn_put_number_with_digits(number + 1, values[i], 17) - number));
    }
    kn_bytes_print(text, "\n");
}

static void print_kind(kn_bytes *text, const kn_libsvm_model *model)
{
    kn_bytes_print(text, "svm_type %s\nkernel_type %s\n", type_names[model->type], kernel_names[model->kernel]);
    if (kn_kernel_has_degree(model->kernel))
        kn_bytes_print(text, "degree %" PRId32 "\n", model->degree);
    if (kn_kernel_has_gamma(model->kernel))
        print_numbers(text, GAMMA, &model->gamma, 1);
    if (kn_kernel_has_coef0(model->kernel))
        print_numbers(text, COEF0, &model->coef0, 1);
}

static void print_classes(kn_bytes *text, const kn_libsvm_model *model)
{
    kn_bytes_print(text, "label");
    for (size_t i = 0; i < model->classes; i++)
        kn_bytes_print(text, " %" PRId32, model->labels[i]);
    kn_bytes_print(text, "\n");
    if (model->sigmoid_a) {
        print_numbers(text, PROB_A, model->sigmoid_a, kn_pair_count(model->classes));
        print_numbers(text, PROB_B, model->sigmoid_b, kn_pair_count(model->classes));
    }
    kn_bytes_print(text, "nr_sv");
    for (size_t i = 0; i < model->classes; i++)
        kn_bytes_print(text, " %" PRIu64, model->class_sizes[i]);
    kn_bytes_print(text, "\n");
}

static void print_header(kn_bytes *text, const kn_libsvm_model *model)
{
    print_kind(text, model);
    kn_bytes_print(text, "nr_class %zu\ntotal_sv %" PRIu64 "\n", model->classes, model->vectors.rows);
    print_numbers(text, RHO, model->rho, kn_pair_count(model->classes));
    if (kiln_svm_is_classifier(model->type))
        print_classes(text, model);
    if (kiln_svm_is_regression(model->type) && model->sigmoid_a)
        print_numbers(text, PROB_A, model->sigmoid_a, 1);
    if (model->type == KILN_SVM_ONE_CLASS && model->density_marks)
        print_numbers(text, PROB_DENSITY_MARKS, model->density_marks, KILN_SVM_DENSITY_MARKS);
    kn_bytes_print(text, "SV\n");
}

kiln_status kn_libsvm_model_print(kn_bytes *text, const kn_libsvm_model *model)
{
    print_header(text, model);
    size_t columns = model->classes - 1;
    for (uint64_t row = 0; row < model->vectors.rows; row++) {
        size_t start = text->size;
        kn_sparse_print_line(text, model->coefficients + row * columns, columns, &model->vectors, row);
        if (text->size - start > KN_MAX_LINE_BYTES)
            return KN_FAIL(KILN_ERR_UNSUPPORTED,
                           "save model: support vector %" PRIu64 " needs a line longer than the limit of %d MiB", row,
                           KN_MAX_LINE_BYTES >> 20);
    }
    return kn_bytes_status(text);
}

void kn_libsvm_model_release(kn_libsvm_model *model)
{
    free(model->labels);
    free(model->class_sizes);
    free(model->rho);
    free(model->sigmoid_a);
    free(model->sigmoid_b);
    free(model->density_marks);
    free(model->coefficients);
    kn_sparse_release(&model->vectors);
    *model = (kn_libsvm_model){0};
}
