/* What --report prints: a confusion matrix, and the area under the ROC curve. */
#include "counts.h"
#include "results.h"

#include "base/arith.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_MATRIX_CLASSES = 100 /* With more, the matrix has no column for each class. */
};

typedef struct ranked_row {
    double score; /* The score comes first, so that kn_compare_doubles sorts by it. */
    bool is_positive;
} ranked_row;

typedef struct ranking {
    const cli_results *results;
    size_t *rows;   /* the row numbers, grouped by class in the model's order */
    size_t *starts; /* where each class starts in `rows`, and then their end */
    ranked_row *ranked;
} ranking;

/* Gives the share of the pairs of a positive and a negative row that are in the right order. A tie counts as half. */
static double area_of(ranked_row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, kn_compare_doubles);
    double right = 0;
    double seen[2] = {0, 0}; /* the negative rows, and the positive */
    for (size_t start = 0, end = 0; start < count; start = end) {
        double tied[2] = {0, 0};
        for (; end < count && (end == start || rows[end].score == rows[start].score); end++)
            tied[rows[end].is_positive]++;
        right += tied[1] * (seen[0] + tied[0] / 2);
        seen[0] += tied[0];
        seen[1] += tied[1];
    }
    return right / (seen[0] * seen[1]);
}

/* Row r has the score scores[r * stride], which should be higher for the positive class. */
static double area_between(const ranking *job, size_t positive, size_t negative, const double *scores, size_t stride)
{
    size_t count = 0;
    for (unsigned side = 0; side < 2; side++) {
        size_t own = side ? positive : negative;
        for (size_t i = job->starts[own]; i < job->starts[own + 1]; i++)
            job->ranked[count++] = (ranked_row){scores[job->rows[i] * stride], side == 1};
    }
    return area_of(job->ranked, count);
}

static double mean_area(const ranking *job, const kiln_svm_model_info *info)
{
    const cli_results *results = job->results;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0, pair = 0; i < info->classes; i++) {
        for (size_t j = i + 1; j < info->classes; j++, pair++) {
            if (job->starts[i] == job->starts[i + 1] || job->starts[j] == job->starts[j + 1])
                continue;
            count++;
            if (results->probabilities)
                sum += area_between(job, i, j, results->probabilities + i, info->classes) / 2 +
                       area_between(job, j, i, results->probabilities + j, info->classes) / 2;
            else
                sum += area_between(job, i, j, results->decisions + pair, info->pairs);
        }
    }
    return count > 0 ? sum / (double)count : (double)NAN;
}

/* Ranks the rows by their probabilities, or else by their decision values. With more than two classes the AUC is Hand
 * and Till's mean over the pairs. It is NaN if the results have neither, or the labels lack two of the model's
 * classes. */
static kiln_status find_auc(double *auc, const cli_results *results, const double *labels)
{
    const kiln_svm_model_info *info = results->info;
    *auc = (double)NAN;
    if (info->classes > CLI_MOST_AUC_CLASSES || !(results->probabilities || results->decisions))
        return KILN_OK;
    ranking job = {.results = results};
    KILN_TRY(KN_NEW(job.rows, (uint64_t)results->rows + info->classes + 1));
    job.starts = job.rows + results->rows;
    for (size_t i = 0, count = 0; i < info->classes; job.starts[++i] = count)
        for (size_t row = 0; row < results->rows; row++)
            if (labels[row] == info->labels[i])
                job.rows[count++] = row;
    kiln_status status = KN_NEW(job.ranked, results->rows);
    if (status == KILN_OK)
        *auc = mean_area(&job, info);
    free(job.ranked);
    free(job.rows);
    return status;
}

typedef struct class_tally {
    kn_bytes name;
    size_t letters; /* The name's length in characters. */
    size_t actual;
    size_t predicted;
    size_t right;
} class_tally;

typedef struct matrix {
    double *labels; /* The actual labels, and then the predicted ones. */
    cli_value_counts distinct;
    size_t count;
    class_tally *classes;
    size_t columns;
    size_t *cells; /* a row for each actual class */
    size_t digits;
} matrix;

static kiln_status name_class(class_tally *tally, const kiln_svm_model *model, double label)
{
    bool is_unseen = kiln_svm_model_class_name(model, 1) && !kiln_svm_model_class_name(model, label);
    const char *name = is_unseen ? "(other)" : cli_label_text(model, label, &(kn_number_text){{0}});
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
    KILN_TRY(cli_count_values(&table->distinct, table->labels, 2 * count));
    size_t classes = table->distinct.count;
    KILN_TRY(KN_NEW(table->classes, classes));
    table->count = classes;
    table->columns = classes <= MOST_MATRIX_CLASSES ? classes : 0;
    table->digits = strlen(kn_integer(count).text);
    KILN_TRY(KN_NEW(table->cells, classes * table->columns));
    for (size_t i = 0; i < count; i++) {
        size_t actual = table->distinct.value_of[i];
        size_t predicted = table->distinct.value_of[count + i];
        table->classes[actual].actual++;
        table->classes[predicted].predicted++;
        table->classes[actual].right += actual == predicted;
        if (table->columns)
            table->cells[actual * classes + predicted]++;
    }
    for (size_t i = 0; i < classes; i++)
        KILN_TRY(name_class(&table->classes[i], model, table->distinct.values[i]));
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

static void print_summary(const matrix *table, double auc)
{
    double sum = 0;
    for (const class_tally *own = table->classes; own < table->classes + table->count; own++)
        sum += 2 * (double)own->right / (double)(own->predicted + own->actual);
    printf("Macro F1 = %g\n", sum / (double)table->count);
    if (!isnan(auc))
        printf("AUC = %g\n", auc);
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
    if (kiln_svm_is_regression(results->info->type)) {
        print_errors(results->predictions, labels, results->rows);
        return KILN_OK;
    }
    double auc = 0;
    KILN_TRY(find_auc(&auc, results, labels));
    matrix table = {0};
    kiln_status status = fill(&table, results->model, results->predictions, labels, results->rows);
    if (status == KILN_OK) {
        print_matrix(&table);
        print_summary(&table, auc);
    }
    for (size_t i = 0; i < table.count; i++)
        free(table.classes[i].name.data);
    free(table.classes);
    free(table.labels);
    cli_value_counts_release(&table.distinct);
    free(table.cells);
    return status;
}
