/* Choosing the rows that kiln svm auto searches on, trains on and scores. */
#include "auto.h"

#include "base/arith.h"

#include <inttypes.h>
#include <math.h>

enum {
    HELD_OUT_PARTS = 5,
    LEAST_GROUPS = 3,         /* One is held out, and the folds need two. */
    MOST_SEARCH_ROWS = 10000, /* The time grows with their square, and the best point hardly moves. */
    /* Errors that are near in time are correlated, so the interval takes this many periods as its groups. */
    INTERVAL_PERIODS = 10
};

/* Large groups make the parts unequal, so this marks the part whose size is nearest to the mean. */
static kiln_status mark_part(bool *marks, const uint32_t *part_of, size_t rows, uint32_t parts)
{
    double *excess = NULL;
    KILN_TRY(KN_NEW(excess, parts));
    for (size_t row = 0; row < rows; row++)
        excess[part_of[row]]++;
    uint32_t chosen = 0;
    for (uint32_t part = 0; part < parts; part++) {
        excess[part] = fabs(excess[part] - (double)rows / parts);
        chosen = excess[part] + 1 <= excess[chosen] ? part : chosen;
    }
    for (size_t row = 0; row < rows; row++)
        marks[row] = part_of[row] == chosen;
    free(excess);
    return KILN_OK;
}

/* Marks one part in so many, of whole groups and with each class in proportion. */
static kiln_status mark_at_random(bool *marks, const cli_split *split, const cli_subset *from, const uint64_t *groups,
                                  uint32_t parts)
{
    size_t rows = (size_t)from->data.rows;
    uint32_t *part_of = NULL;
    KILN_TRY(KN_NEW(part_of, rows));
    cli_value_counts counts = {0};
    kiln_status status = split->has_classes ? cli_count_values(&counts, from->labels, rows) : KILN_OK;
    const kiln_svm_fold_params params = {sizeof params, counts.value_of, groups, parts, split->seed};
    if (status == KILN_OK)
        status = kiln_svm_deal_folds(part_of, &parts, rows, &params);
    if (status == KILN_OK)
        status = mark_part(marks, part_of, rows, parts);
    cli_value_counts_release(&counts);
    free(part_of);
    return status;
}

/* Marks the latest rows. The cut lies between two different times, as near to four fifths of the rows as it can. */
static kiln_status mark_latest(bool *marks, const cli_subset *all, const char *name)
{
    size_t rows = (size_t)all->data.rows;
    cli_value_counts times = {0};
    kiln_status status = cli_count_values(&times, all->times, rows);
    size_t first = times.count;
    for (size_t later = 0;
         first > 1 && (later == 0 || HELD_OUT_PARTS * (2 * later + times.sizes[first - 1]) <= 2 * rows);)
        later += times.sizes[--first];
    for (size_t row = 0; status == KILN_OK && row < rows; row++)
        marks[row] = times.value_of[row] >= first;
    if (status == KILN_OK && times.count < 2)
        status = KN_INVALID("--time-column: every row or group of %s starts at the same time, so none is later", name);
    cli_value_counts_release(&times);
    return status;
}

/* Makes the groups so many periods of time with about equal numbers of rows, unless that would leave only one. */
static kiln_status group_by_time(cli_subset *subset, size_t periods)
{
    size_t rows = (size_t)subset->data.rows;
    cli_value_counts times = {0};
    kiln_status status = subset->times ? cli_count_values(&times, subset->times, rows) : KILN_OK;
    size_t *period_of = times.sizes;
    for (size_t i = 0, earlier = 0; i < times.count; i++) {
        size_t size = times.sizes[i];
        period_of[i] = (size_t)((earlier + size / 2) * (uint64_t)periods / rows);
        earlier += size;
    }
    for (size_t row = 0; times.count > 0 && period_of[times.count - 1] > period_of[0] && row < rows; row++)
        subset->groups[row] = period_of[times.value_of[row]];
    cli_value_counts_release(&times);
    return status;
}

static kiln_status hold_out(cli_split *split, const cli_samples *samples, bool *marks, const char *name)
{
    const cli_subset *all = &split->all;
    KILN_TRY(all->times ? mark_latest(marks, all, name)
                        : mark_at_random(marks, split, all, all->groups, HELD_OUT_PARTS));
    if (samples->is_sheet)
        KILN_TRY(cli_table_split(&samples->table, marks, &split->schema, &split->rest.own, &split->held_out.own));
    KILN_TRY(cli_subset_pick(&split->rest, all, marks, false));
    KILN_TRY(cli_subset_pick(&split->held_out, all, marks, true));
    KILN_TRY(cli_subset_pick(&split->seen, all, marks, true));
    return group_by_time(&split->held_out, INTERVAL_PERIODS);
}

static kiln_status take_test(cli_split *split, const cli_samples *test, bool *marks)
{
    for (uint64_t row = 0; row < test->data.rows; row++)
        marks[row] = !isnan(test->labels[row]);
    cli_subset whole;
    kiln_status status = cli_group_samples(&whole, &(cli_grouping){0}, test);
    if (status == KILN_OK)
        status = cli_subset_pick(&split->held_out, &whole, marks, true);
    cli_subset_release(&whole);
    return status;
}

static kiln_status count_folds(cli_split *split, const char *name)
{
    const cli_subset *rows = &split->searched;
    uint32_t *numbers = NULL;
    KILN_TRY(KN_NEW(numbers, rows->data.rows));
    kiln_status status = cli_number_groups(numbers, &split->folds, rows->groups, (uint32_t)rows->data.rows);
    free(numbers);
    KILN_TRY(status);
    split->folds = KN_MIN(split->folds, CLI_AUTO_FOLDS);
    if (split->folds < 2)
        return KN_INVALID("the rows of %s that are left to train on are one group, and a search needs two", name);
    for (uint64_t row = 1; row < rows->data.rows; row++)
        if (rows->labels[row] != rows->labels[0])
            return KILN_OK;
    return KN_INVALID("the rows of %s that are left to train on all have the same label, so there is nothing to learn",
                      name);
}

/* A large group need not be whole in the search's sample, since its rows there stay in one fold. */
static kiln_status sample_for_search(cli_split *split, const cli_subset *from, bool *marks, const char *name)
{
    uint32_t parts = (uint32_t)kn_divide_up(from->data.rows, MOST_SEARCH_ROWS);
    KILN_TRY(mark_at_random(marks, split, from, from->copies, parts));
    KILN_TRY(cli_subset_pick(&split->searched, from, marks, true));
    KILN_TRY(group_by_time(&split->searched, CLI_AUTO_FOLDS));
    return count_folds(split, name);
}

static kiln_status split_rows(cli_split *split, const cli_samples *samples, const cli_samples *test, bool *marks,
                              const char *name)
{
    KILN_TRY(cli_group_samples(&split->all, &split->grouping, samples));
    if (split->grouping.count < LEAST_GROUPS)
        return KN_INVALID("the rows of %s make only %" PRIu32
                          " groups that share no copy, and a search and a test need %d",
                          name, split->grouping.count, LEAST_GROUPS);
    KILN_TRY(test ? take_test(split, test, marks) : hold_out(split, samples, marks, name));
    KILN_TRY(sample_for_search(split, test ? &split->all : &split->rest, marks, name));
    cli_subset *const subsets[] = {&split->all, &split->rest, &split->held_out, &split->searched, &split->seen, NULL};
    for (size_t i = 0; split->is_balanced && subsets[i]; i++)
        KILN_TRY(cli_subset_balance(subsets[i]));
    return KILN_OK;
}

kiln_status cli_split_samples(cli_split *split, const cli_samples *samples, const cli_samples *test, const char *name)
{
    bool *marks = NULL;
    KILN_TRY(KN_NEW(marks, KN_MAX(samples->data.rows, test ? test->data.rows : 0)));
    kiln_status status = split_rows(split, samples, test, marks, name);
    free(marks);
    return status;
}

void cli_split_release(cli_split *split)
{
    cli_subset_release(&split->all);
    cli_subset_release(&split->rest);
    cli_subset_release(&split->held_out);
    cli_subset_release(&split->searched);
    cli_subset_release(&split->seen);
    cli_schema_release(&split->schema);
}
