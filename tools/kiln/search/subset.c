/* Subsets of the samples, and the rows that must stay on one side of a split: copies of a row, and those that a column
 * puts in one group. */
#include "auto.h"

#include "base/arith.h"
#include "base/hash.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_REPEATS = 5, /* Rows must repeat if each possible row would occur this often. */
    LEAST_GROUPS = 10  /* Copies, or an id that was not named as the group, must leave this many groups. */
};

/* A matrix may hold values that are not finite. They are refused here, where their row is still that of the file. */
static kiln_status copy_row(cli_rows *to, const cli_subset *from, uint64_t row)
{
    cli_span span = cli_span_of_row(&from->data, row);
    for (uint64_t at = span.first; at < span.end; at++) {
        int32_t index = cli_index_at(&from->data, span, at);
        double value = cli_value_at(&from->data, at);
        if (!isfinite(value))
            return KN_INVALID("svm: row %" PRIu64 ", column %" PRId32 " (counting from 0) is %s; values must be finite",
                              row, index - from->data.first_index, kn_number(value).text);
        if (value != 0)
            cli_rows_add(to, index, value);
    }
    return cli_rows_end_row(to, from->labels[row]);
}

kiln_status cli_subset_pick(cli_subset *to, const cli_subset *from, const bool *marks, bool side)
{
    bool has_own = to->own.count > 0;
    for (uint64_t row = 0; !has_own && row < from->data.rows; row++)
        if (marks[row] == side)
            KILN_TRY(copy_row(&to->own, from, row));
    to->data = cli_rows_view(&to->own);
    to->labels = (const void *)to->own.labels.data;
    KILN_TRY(KN_NEW(to->copies, to->data.rows));
    KILN_TRY(KN_NEW(to->groups, to->data.rows));
    if (from->times)
        KILN_TRY(KN_NEW(to->times, to->data.rows));
    for (uint64_t row = 0, taken = 0; row < from->data.rows; row++) {
        if (marks[row] != side)
            continue;
        to->copies[taken] = from->copies[row];
        to->groups[taken] = from->groups[row];
        if (from->times)
            to->times[taken] = from->times[row];
        taken++;
    }
    return KILN_OK;
}

kiln_status cli_subset_balance(cli_subset *subset)
{
    KILN_TRY(KN_NEW(subset->weights, subset->data.rows));
    cli_value_counts counts = {0};
    kiln_status status = cli_count_values(&counts, subset->labels, (size_t)subset->data.rows);
    for (uint64_t row = 0; status == KILN_OK && row < subset->data.rows; row++)
        subset->weights[row] =
            (double)subset->data.rows / (double)counts.count / (double)counts.sizes[counts.value_of[row]];
    cli_value_counts_release(&counts);
    return status;
}

void cli_subset_release(cli_subset *subset)
{
    cli_rows_release(&subset->own);
    free(subset->copies);
    free(subset->groups);
    free(subset->times);
    free(subset->weights);
    *subset = (cli_subset){0};
}

/* Two different texts or rows share a key once in 2^64, and then merely stay together. */
static uint64_t key_of(const void *bytes, size_t size)
{
    return kn_load_little(kn_checksum(bytes, size).bytes, sizeof(uint64_t));
}

typedef struct feature_value {
    double index;
    double value;
} feature_value;

/* Appends a row's values, without the zeros, so that an explicit zero equals an absent value. */
static void list_values(kn_bytes *list, const kiln_svm_data *data, uint64_t row)
{
    cli_span span = cli_span_of_row(data, row);
    for (uint64_t at = span.first; at < span.end; at++) {
        feature_value own = {cli_index_at(data, span, at), cli_value_at(data, at)};
        if (own.value != 0)
            kn_bytes_append(list, &own, sizeof own);
    }
}

static kiln_status key_rows(uint64_t *keys, const kiln_svm_data *data)
{
    kn_bytes list = {0};
    for (uint64_t row = 0; row < data->rows; row++) {
        list.size = 0;
        list_values(&list, data, row);
        keys[row] = key_of(list.data, list.size);
    }
    free(list.data);
    return kn_bytes_status(&list);
}

static kiln_status key_names(uint64_t *keys, const cli_table *table, size_t source)
{
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        if (!table->is_kept[row])
            continue;
        cli_table_seek(table, row);
        char *name = NULL;
        KILN_TRY(cli_normalize(&name, table->cells[source]));
        *keys++ = key_of(name, strlen(name));
        free(name);
    }
    return KILN_OK;
}

static int compare_values(const void *one, const void *other)
{
    const feature_value *a = one;
    const feature_value *b = other;
    return kn_compare_doubles(a->index != b->index ? &a->index : &a->value,
                              a->index != b->index ? &b->index : &b->value);
}

/* Counts the rows that the values allow. The one-hot features of a text column count as one variable. */
static double combinations_of(const cli_schema *schema, const feature_value *sorted, size_t count, uint32_t rows)
{
    double product = 1;
    size_t column = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (column < schema->count && (schema->columns[column].role != KILN_SVM_ROLE_TEXT ||
                                          (double)(schema->columns[column].first_feature +
                                                   schema->columns[column].value_count) <= sorted[start].index))
            column++;
        const kiln_svm_column *text = column < schema->count ? &schema->columns[column] : NULL;
        bool is_text = text && (double)text->first_feature <= sorted[start].index;
        double last = is_text ? (double)(text->first_feature + text->value_count - 1) : sorted[start].index;
        size_t different = 0;
        for (; end < count && sorted[end].index <= last; end++)
            different += end == start || compare_values(&sorted[end - 1], &sorted[end]) != 0;
        product *= (double)(different + (end - start < rows));
    }
    return product;
}

static kiln_status find_whether_rows_must_repeat(cli_grouping *found, const cli_samples *samples,
                                                 const uint32_t *copy_of)
{
    const kiln_svm_data *data = &samples->data;
    found->rows_must_repeat = found->distinct < KN_MIN(LEAST_GROUPS, data->rows);
    if (found->rows_must_repeat || (uint64_t)found->distinct * LEAST_REPEATS > data->rows)
        return KILN_OK;
    kn_bytes list = {0};
    for (uint32_t row = 0, next = 0; row < data->rows; row++)
        if (copy_of[row] == next && ++next)
            list_values(&list, data, row);
    size_t count = list.size / sizeof(feature_value);
    if (count > 0)
        qsort(list.data, count, sizeof(feature_value), compare_values);
    double combinations = combinations_of(&samples->table.schema, (void *)list.data, count, found->distinct);
    found->rows_must_repeat = combinations * LEAST_REPEATS <= (double)data->rows;
    free(list.data);
    return kn_bytes_status(&list);
}

/* In a split by time, a row that comes again later is no copy: it shows that new rows repeat old ones. */
static kiln_status find_copies(cli_subset *all, cli_grouping *found, const cli_samples *samples, uint32_t *copy_of)
{
    uint32_t rows = (uint32_t)all->data.rows;
    KILN_TRY(key_rows(all->copies, &all->data));
    const double *times = samples->table.times;
    for (uint32_t row = 0; times && row < rows; row++)
        all->copies[row] ^= key_of(&times[row], sizeof *times);
    KILN_TRY(cli_number_groups(copy_of, &found->distinct, all->copies, rows));
    if (!times)
        KILN_TRY(find_whether_rows_must_repeat(found, samples, copy_of));
    for (uint32_t row = 0; row < rows; row++)
        all->groups[row] = all->copies[row] = found->rows_must_repeat ? row : copy_of[row];
    return KILN_OK;
}

static uint64_t root_of(uint64_t *parents, uint64_t node)
{
    for (; parents[node] != node; node = parents[node])
        parents[node] = parents[parents[node]];
    return node;
}

/* Joins groups that share a copy, by union-find. `parents` has room for two numbers for each row. */
static void join_groups(cli_subset *all, const uint32_t *name_of, uint64_t *parents)
{
    uint64_t rows = all->data.rows;
    for (uint64_t node = 0; node < 2 * rows; node++)
        parents[node] = node;
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t root = root_of(parents, rows + name_of[row]);
        parents[root_of(parents, all->copies[row])] = root;
    }
    for (uint64_t row = 0; row < rows; row++)
        all->groups[row] = root_of(parents, all->copies[row]);
}

/* Rows with one id are of one thing, such as a patient, unless the options name another way to split. */
static kiln_status add_named_groups(cli_subset *all, cli_grouping *found, const cli_table *table, uint32_t *name_of)
{
    uint32_t rows = (uint32_t)all->data.rows;
    bool is_named = table->group_source != CLI_NO_COLUMN;
    size_t source = is_named ? table->group_source : table->id_source;
    if (source == CLI_NO_COLUMN || (!is_named && table->times))
        return KILN_OK;
    uint64_t *scratch = NULL;
    KILN_TRY(KN_NEW(scratch, 2 * (uint64_t)rows));
    uint32_t count = 0;
    kiln_status status = key_names(scratch, table, source);
    if (status == KILN_OK)
        status = cli_number_groups(name_of, &count, scratch, rows);
    if (status == KILN_OK && (is_named || (count >= LEAST_GROUPS && count < rows))) {
        found->source = source;
        join_groups(all, name_of, scratch);
    }
    free(scratch);
    return status;
}

/* Each row gets the earliest time of its group, so that the groups can be put in order. A missing time is earliest. */
static kiln_status date_groups(cli_subset *all, const double *times, const uint32_t *group_of, uint32_t count)
{
    double *earliest = NULL;
    KILN_TRY(KN_NEW(all->times, all->data.rows));
    KILN_TRY(KN_NEW(earliest, count));
    for (uint32_t i = 0; i < count; i++)
        earliest[i] = HUGE_VAL;
    for (uint64_t row = 0; row < all->data.rows; row++)
        earliest[group_of[row]] = fmin(earliest[group_of[row]], times[row]);
    for (uint64_t row = 0; row < all->data.rows; row++)
        all->times[row] = isinf(earliest[group_of[row]]) ? -HUGE_VAL : earliest[group_of[row]];
    free(earliest);
    return KILN_OK;
}

static kiln_status group(cli_subset *all, cli_grouping *found, const cli_samples *samples, uint32_t *numbers)
{
    KILN_TRY(find_copies(all, found, samples, numbers));
    if (samples->is_sheet)
        KILN_TRY(add_named_groups(all, found, &samples->table, numbers));
    KILN_TRY(cli_number_groups(numbers, &found->count, all->groups, (uint32_t)all->data.rows));
    return samples->table.times ? date_groups(all, samples->table.times, numbers, found->count) : KILN_OK;
}

kiln_status cli_group_samples(cli_subset *all, cli_grouping *found, const cli_samples *samples)
{
    *all = (cli_subset){.data = samples->data, .labels = samples->labels};
    *found = (cli_grouping){.source = CLI_NO_COLUMN};
    KILN_TRY(KN_NEW(all->copies, all->data.rows));
    KILN_TRY(KN_NEW(all->groups, all->data.rows));
    uint32_t *numbers = NULL;
    KILN_TRY(KN_NEW(numbers, all->data.rows));
    kiln_status status = group(all, found, samples, numbers);
    free(numbers);
    return status;
}

static kiln_status key_samples(uint64_t *keys, const cli_samples *samples, bool is_by_group)
{
    return is_by_group ? key_names(keys, &samples->table, samples->table.group_source) : key_rows(keys, &samples->data);
}

/* Groups are numbered by their first rows, so with the others first, a shared key has one of their numbers. */
kiln_status cli_count_shared(size_t *count, const cli_samples *some, const cli_samples *others, bool is_by_group)
{
    uint32_t first = (uint32_t)others->data.rows;
    uint32_t end = first + (uint32_t)some->data.rows;
    uint64_t *keys = NULL;
    KILN_TRY(KN_NEW(keys, 2 * (uint64_t)end));
    uint32_t *numbers = (void *)(keys + end);
    kiln_status status = key_samples(keys, others, is_by_group);
    if (status == KILN_OK)
        status = key_samples(keys + first, some, is_by_group);
    if (status == KILN_OK)
        status = cli_number_groups(numbers, &(uint32_t){0}, keys, end);
    uint32_t highest = 0;
    for (uint32_t row = 0; row < first; row++)
        highest = KN_MAX(highest, numbers[row]);
    *count = 0;
    for (uint32_t row = first; row < end; row++)
        *count += numbers[row] <= highest;
    free(keys);
    return status;
}
