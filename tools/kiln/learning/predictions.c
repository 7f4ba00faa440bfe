/* Writing a file of predictions: CSV, or one on each line as svm-predict does. */
#include "results.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/libsvm_number.h"

#include <inttypes.h>

bool cli_is_csv_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && kn_match_in_any_case(dot, ".csv");
}

static void print_number(kn_bytes *text, char before, double value, int digits)
{
    char number[1 + KN_NUMBER_BYTES] = {before};
    kn_bytes_append(text, number, (size_t)(kn_put_number_with_digits(number + (before != 0), value, digits) - number));
}

static void print_label(kn_bytes *text, const kiln_svm_model *model, double label)
{
    const char *name = kiln_svm_model_class_name(model, label);
    if (name)
        kn_utf8_append_printable(text, name, strlen(name));
    else
        print_number(text, 0, label, CLI_EXACT_DIGITS);
}

/* Prints a row's decision values, or as many empty cells if `row` is NULL. */
static void print_decisions(kn_bytes *text, const cli_results *results, char before, const uint64_t *row)
{
    size_t pairs = results->decisions ? results->info->pairs : 0;
    for (size_t i = 0; i < pairs; i++) {
        if (row)
            print_number(text, before, results->decisions[*row * pairs + i], CLI_EXACT_DIGITS);
        else
            kn_bytes_append(text, &before, 1);
    }
}

/* The header lists the classes, since their order tells the probabilities and the decision values apart. */
static void print_lines(kn_bytes *text, const cli_results *results, const cli_samples *samples)
{
    const kiln_svm_model_info *info = results->info;
    size_t columns = results->probabilities ? info->classes : 0;
    bool has_header = columns > 0 || (results->decisions && kiln_svm_is_classifier(info->type));
    if (has_header)
        kn_bytes_print(text, info->type == KILN_SVM_ONE_CLASS ? "label normal outlier" : "labels");
    for (size_t i = 0; has_header && i < info->classes && info->type != KILN_SVM_ONE_CLASS; i++) {
        kn_bytes_append(text, " ", 1);
        print_label(text, results->model, info->labels[i]);
    }
    kn_bytes_append(text, "\n", has_header);
    for (uint64_t file_row = 0, row = 0; file_row < cli_samples_file_rows(samples); file_row++) {
        if (cli_samples_keep(samples, file_row)) {
            print_label(text, results->model, results->predictions[row]);
            for (size_t i = 0; i < columns; i++)
                print_number(text, ' ', results->probabilities[row * columns + i], CLI_ROUNDED_DIGITS);
            print_decisions(text, results, ' ', &row);
            row++;
        }
        kn_bytes_append(text, "\n", 1);
    }
}

/* A class, and its index in the model. Classes sort by their labels, and so by their names. */
typedef struct ranked_class {
    double label;
    size_t index;
} ranked_class;

static const char *name_or(const char *name, const char *otherwise)
{
    return name && *name ? name : otherwise;
}

/* Appends a heading as a cell, and frees it. NULL means that memory ran out. */
static void add_heading(kn_bytes *text, char *heading)
{
    text->failed |= !heading;
    kn_bytes_append(text, ",", 1);
    cli_csv_print_cell(text, heading ? heading : "");
    free(heading);
}

static void add_decision_headings(kn_bytes *text, const kiln_svm_model *model)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    if (!info->labels || info->type == KILN_SVM_ONE_CLASS) {
        kn_bytes_print(text, ",D");
        return;
    }
    for (size_t i = 0; i < info->classes; i++)
        for (size_t j = i + 1; j < info->classes; j++)
            add_heading(text, kn_format("D(%s vs %s)", cli_label_text(model, info->labels[i], &(kn_number_text){{0}}),
                                        cli_label_text(model, info->labels[j], &(kn_number_text){{0}})));
}

static void print_header(kn_bytes *text, const cli_results *results, const cli_samples *samples,
                         const ranked_class *classes, size_t count)
{
    const cli_table *table = &samples->table;
    const char *label_name = NULL;
    for (size_t i = 0; i < results->info->columns; i++)
        if (kiln_svm_model_column(results->model, i)->role == KILN_SVM_ROLE_LABEL)
            label_name = kiln_svm_model_column(results->model, i)->name;
    bool has_ids = samples->is_sheet && table->id_source != CLI_NO_COLUMN;
    cli_csv_print_cell(text, has_ids ? name_or(table->sheet.columns[table->id_source].name, "id") : "row");
    kn_bytes_append(text, ",", 1);
    cli_csv_print_cell(text, name_or(label_name, results->info->labels ? "class" : "value"));
    for (size_t i = 0; i < count; i++)
        add_heading(text, kn_format("P(%s)", cli_label_text(results->model, classes[i].label, &(kn_number_text){{0}})));
    if (results->decisions)
        add_decision_headings(text, results->model);
    kn_bytes_append(text, "\n", 1);
}

static void print_id(kn_bytes *text, const cli_samples *samples, uint64_t file_row)
{
    const cli_table *table = &samples->table;
    if (!samples->is_sheet || table->id_source == CLI_NO_COLUMN) {
        kn_bytes_print(text, "%" PRIu64, file_row + 1);
        return;
    }
    cli_table_seek(table, (size_t)file_row);
    cli_csv_print_cell(text, table->cells[table->id_source]);
}

static kiln_status print_csv(kn_bytes *text, const cli_results *results, const cli_samples *samples)
{
    size_t count = results->probabilities ? results->info->classes : 0;
    ranked_class *classes = NULL;
    KILN_TRY(KN_NEW(classes, count));
    for (size_t i = 0; i < count; i++)
        classes[i] = (ranked_class){results->info->labels[i], i};
    qsort(classes, count, sizeof *classes, kn_compare_doubles);
    print_header(text, results, samples, classes, count);
    for (uint64_t file_row = 0, row = 0; file_row < cli_samples_file_rows(samples); file_row++) {
        bool is_kept = cli_samples_keep(samples, file_row);
        print_id(text, samples, file_row);
        kn_bytes_append(text, ",", 1);
        if (is_kept)
            cli_csv_print_cell(text, cli_label_text(results->model, results->predictions[row], &(kn_number_text){{0}}));
        for (size_t i = 0; i < count; i++) {
            kn_bytes_append(text, ",", 1);
            if (is_kept)
                print_number(text, 0, results->probabilities[row * count + classes[i].index], CLI_ROUNDED_DIGITS);
        }
        print_decisions(text, results, ',', is_kept ? &row : NULL);
        kn_bytes_append(text, "\n", 1);
        row += is_kept;
    }
    free(classes);
    return kn_bytes_status(text);
}

kiln_status cli_results_save(const cli_results *results, const cli_samples *samples, cli_outputs outputs,
                             const char *path)
{
    cli_results shown = *results;
    shown.probabilities = outputs.probabilities ? results->probabilities : NULL;
    shown.decisions = outputs.decisions ? results->decisions : NULL;
    kn_bytes text = {0};
    if (!cli_is_csv_name(path)) {
        print_lines(&text, &shown, samples);
        return kn_save_text(path, &text);
    }
    kiln_status status = print_csv(&text, &shown, samples);
    /* Without a byte-order mark, Excel takes UTF-8 for its own code page. */
    const kn_span mark = {"\xEF\xBB\xBF", cli_is_ascii(text.data, text.size) ? 0 : 3};
    if (status == KILN_OK)
        status = kn_save_file(path, (kn_span[]){mark, {text.data, text.size}}, 2);
    free(text.data);
    return status;
}
