#include "confusion.h"
#include "auc.h"
#include "models.h"

#include "base/arith.h"
#include "base/utf8.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_MATRIX_CLASSES = 100 /* with more, the table has no column for each */
};

size_t cli_sort_distinct(double *values, size_t count)
{
    qsort(values, count, sizeof *values, kn_compare_doubles);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    return distinct;
}

size_t cli_place_among(const double *distinct, size_t count, double value)
{
    return (size_t)((const double *)bsearch(&value, distinct, count, sizeof value, kn_compare_doubles) - distinct);
}

typedef struct class_tally {
    kn_bytes name;
    size_t letters;
    size_t actual;
    size_t predicted;
    size_t right;
} class_tally;

typedef struct matrix {
    double *labels;
    size_t count;
    class_tally *classes;
    size_t columns;
    size_t *cells; /* a row for each actual class */
    size_t digits;
} matrix;

static kiln_status name_class(class_tally *tally, const kiln_svm_model *model, double label)
{
    bool is_stranger = kiln_svm_model_class_name(model, 1) && !kiln_svm_model_class_name(model, label);
    const char *name = is_stranger ? "(other)" : cli_label_text(model, label, &(kn_number_text){{0}});
    kn_utf8_append_printable(&tally->name, name, strlen(name));
    for (size_t i = 0; i < tally->name.size; i++)
        tally->letters += (tally->name.data[i] & 0xC0) != 0x80;
    return kn_bytes_status(&tally->name);
}

static kiln_status fill(matrix *table, const kiln_svm_model *model, const double *predictions, const double *labels,
                        size_t count)
{
    KILN_TRY(KN_NEW(table->labels, 2 * (uint64_t)count));
    memcpy(table->labels, labels, count * sizeof *labels);
    memcpy(table->labels + count, predictions, count * sizeof *labels);
    size_t classes = cli_sort_distinct(table->labels, 2 * count);
    KILN_TRY(KN_NEW(table->classes, classes));
    table->count = classes;
    table->columns = classes <= MOST_MATRIX_CLASSES ? classes : 0;
    table->digits = strlen(kn_integer(count).text);
    KILN_TRY(KN_NEW(table->cells, classes * table->columns));
    for (size_t i = 0; i < count; i++) {
        size_t actual = cli_place_among(table->labels, classes, labels[i]);
        size_t predicted = cli_place_among(table->labels, classes, predictions[i]);
        table->classes[actual].actual++;
        table->classes[predicted].predicted++;
        table->classes[actual].right += actual == predicted;
        if (table->columns)
            table->cells[actual * classes + predicted]++;
    }
    for (size_t i = 0; i < classes; i++)
        KILN_TRY(name_class(&table->classes[i], model, table->labels[i]));
    return KILN_OK;
}

static void print_share(size_t part, size_t whole)
{
    if (whole > 0)
        printf("  %8.1f%%", 100.0 * (double)part / (double)whole);
    else
        printf("  %9s", "-");
}

static void print_matrix(const matrix *table)
{
    static const char corner[] = "actual \\ predicted";
    size_t first_width = strlen(corner);
    for (size_t i = 0; i < table->count; i++)
        first_width = KN_MAX(first_width, table->classes[i].letters);
    printf("%-*s", (int)first_width, corner);
    for (const class_tally *column = table->classes; column < table->classes + table->columns; column++)
        printf("  %*s%s", (int)(KN_MAX(column->letters, table->digits) - column->letters), "", column->name.data);
    printf("  %9s  %9s  %9s\n", "precision", "recall", "F1");
    for (size_t i = 0; i < table->count; i++) {
        const class_tally *row = &table->classes[i];
        printf("%s%*s", row->name.data, (int)(first_width - row->letters), "");
        for (size_t j = 0; j < table->columns; j++)
            printf("  %*zu", (int)KN_MAX(table->classes[j].letters, table->digits), table->cells[i * table->count + j]);
        print_share(row->right, row->predicted);
        print_share(row->right, row->actual);
        print_share(2 * row->right, row->predicted + row->actual);
        putchar('\n');
    }
}

static kiln_status print_summary(const matrix *table, const cli_results *results, const double *labels)
{
    double auc = 0;
    KILN_TRY(cli_find_auc(&auc, results, labels));
    double sum = 0;
    for (const class_tally *own = table->classes; own < table->classes + table->count; own++)
        sum += 2 * (double)own->right / (double)(own->predicted + own->actual);
    printf("Macro F1 = %g\n", sum / (double)table->count);
    if (!isnan(auc))
        printf("AUC = %g\n", auc);
    return KILN_OK;
}

static void print_errors(const double *predictions, const double *labels, size_t count)
{
    double sum = 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fabs(predictions[i] - labels[i]);
        largest = fmax(largest, fabs(predictions[i] - labels[i]));
    }
    printf("Mean absolute error = %g, largest = %g\n", sum / (double)count, largest);
}

kiln_status cli_print_report(const cli_results *results, const double *labels)
{
    if (kiln_svm_is_regression(kiln_svm_model_describe(results->model)->type)) {
        print_errors(results->predictions, labels, results->rows);
        return KILN_OK;
    }
    matrix table = {0};
    kiln_status status = fill(&table, results->model, results->predictions, labels, results->rows);
    if (status == KILN_OK) {
        print_matrix(&table);
        status = print_summary(&table, results, labels);
    }
    for (size_t i = 0; i < table.count; i++)
        free(table.classes[i].name.data);
    free(table.classes);
    free(table.labels);
    free(table.cells);
    return status;
}
