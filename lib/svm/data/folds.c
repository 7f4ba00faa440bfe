#include "svm/data/folds.h"

#include "base/arith.h"
#include "base/memory.h"

#include <kiln/svm_data.h>

#include <inttypes.h>
#include <string.h>

/* This is Steele, Lea and Flood's SplitMix64, for which any seed is a good one, zero included. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* A product stands in for the usual remainder, which would cost a division for each row. */
static uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)((next_random(state) >> 32) * limit >> 32);
}

/* This is the inside-out Fisher-Yates shuffle. `order` must start as zeros. */
static void shuffle_rows(uint32_t *order, uint32_t rows, uint64_t seed)
{
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t other = random_below(&seed, row + 1);
        order[row] = order[other];
        order[other] = row;
    }
}

/* Rows are dealt round-robin, and each class starts at the fold where the class before it stopped. */
static void find_first_folds(uint32_t *first_fold, const uint32_t *class_of, uint32_t rows, uint32_t classes,
                             uint32_t folds)
{
    for (uint32_t row = 0; row < rows; row++)
        first_fold[class_of[row]]++;
    uint32_t dealt = 0;
    for (uint32_t i = 0; i < classes; i++) {
        uint32_t size = first_fold[i];
        first_fold[i] = dealt % folds;
        dealt += size;
    }
}

kiln_status kn_deal_folds(uint32_t *fold_of, const uint32_t *class_of, uint32_t rows, uint32_t classes, uint32_t folds,
                          uint64_t seed)
{
    uint32_t *order = NULL;
    KILN_TRY(KN_NEW(order, (uint64_t)rows + (class_of ? classes : 1)));
    uint32_t *next_fold = order + rows;
    shuffle_rows(order, rows, seed);
    if (class_of)
        find_first_folds(next_fold, class_of, rows, classes, folds);
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t *next = &next_fold[class_of ? class_of[order[i]] : 0];
        fold_of[order[i]] = *next;
        *next = *next + 1 < folds ? *next + 1 : 0;
    }
    free(order);
    return KILN_OK;
}

typedef struct grouped_row {
    uint64_t group;
    uint32_t row;
} grouped_row;

static int compare_grouped_rows(const void *left, const void *right)
{
    const grouped_row *a = left;
    const grouped_row *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group) : (a->row > b->row) - (a->row < b->row);
}

/* Numbers the groups from 0 in the order of their first rows, so that nothing depends on the caller's numbers. */
static kiln_status number_groups(uint32_t *number_of, uint32_t *count, const uint64_t *groups, uint32_t rows)
{
    grouped_row *sorted = NULL;
    KILN_TRY(KN_NEW(sorted, rows));
    for (uint32_t row = 0; row < rows; row++)
        sorted[row] = (grouped_row){groups[row], row};
    qsort(sorted, rows, sizeof *sorted, compare_grouped_rows);
    for (uint32_t i = 0, first = 0; i < rows; i++) {
        first = i > 0 && sorted[i].group == sorted[i - 1].group ? first : sorted[i].row;
        number_of[sorted[i].row] = first;
    }
    free(sorted);
    *count = 0;
    for (uint32_t row = 0; row < rows; row++)
        number_of[row] = number_of[row] == row ? (*count)++ : number_of[number_of[row]];
    return KILN_OK;
}

/* The arrays lie in one block, which `sizes` starts, and begin as zeros. */
typedef struct deal {
    uint32_t *sizes; /* This array and the next three have an element for each group. */
    uint32_t *classes;
    uint32_t *order;
    uint32_t *fold_of;
    uint32_t *class_sizes;
    uint32_t *fold_sizes;  /* the rows in each fold */
    uint32_t *fold_shares; /* those of them that have the class that is being dealt */
    grouped_row *by_class;
} deal;

static void measure_groups(const deal *job, const uint32_t *group_of, const uint32_t *class_of, uint32_t rows)
{
    for (uint32_t row = 0; class_of && row < rows; row++)
        job->class_sizes[class_of[row]]++;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t *rarest = &job->classes[group_of[row]];
        bool is_first = job->sizes[group_of[row]]++ == 0;
        if (class_of && (is_first || job->class_sizes[class_of[row]] < job->class_sizes[*rarest]))
            *rarest = class_of[row];
    }
}

/* Class by class, each group goes to the fold that has least of that class, and of those to the smallest. An empty fold
 * is always such a one, so none stays empty. */
static void fill_folds(const deal *job, uint32_t count, uint32_t folds, uint64_t seed)
{
    shuffle_rows(job->order, count, seed);
    for (uint32_t i = 0; i < count; i++)
        job->by_class[i] = (grouped_row){job->classes[job->order[i]], i};
    qsort(job->by_class, count, sizeof *job->by_class, compare_grouped_rows);
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && job->by_class[i].group != job->by_class[i - 1].group)
            memset(job->fold_shares, 0, folds * sizeof *job->fold_shares);
        uint32_t best = 0;
        for (uint32_t fold = 1; fold < folds; fold++)
            if (job->fold_shares[fold] != job->fold_shares[best] ? job->fold_shares[fold] < job->fold_shares[best]
                                                                 : job->fold_sizes[fold] < job->fold_sizes[best])
                best = fold;
        uint32_t group = job->order[job->by_class[i].row];
        job->fold_of[group] = best;
        job->fold_shares[best] += job->sizes[group];
        job->fold_sizes[best] += job->sizes[group];
    }
}

kiln_status kn_deal_groups(uint32_t *fold_of, uint32_t *folds, const uint64_t *groups, const uint32_t *class_of,
                           uint32_t rows, uint32_t classes, uint64_t seed)
{
    uint32_t count = rows;
    if (groups)
        KILN_TRY(number_groups(fold_of, &count, groups, rows));
    *folds = KN_MIN(*folds, count);
    if (count == rows)
        return kn_deal_folds(fold_of, class_of, rows, classes, *folds, seed);
    if (count == 1)
        return KN_INVALID("svm: all the rows are in one group, so none can be held out");
    deal job = {0};
    KILN_TRY(KN_NEW(job.sizes, 4 * (uint64_t)count + classes + 2 * (uint64_t)*folds));
    job.classes = job.sizes + count;
    job.order = job.classes + count;
    job.fold_of = job.order + count;
    job.class_sizes = job.fold_of + count;
    job.fold_sizes = job.class_sizes + classes;
    job.fold_shares = job.fold_sizes + *folds;
    kiln_status status = KN_NEW(job.by_class, count);
    if (status == KILN_OK) {
        measure_groups(&job, fold_of, class_of, rows);
        fill_folds(&job, count, *folds, seed);
        for (uint32_t row = 0; row < rows; row++)
            fold_of[row] = job.fold_of[fold_of[row]];
    }
    free(job.by_class);
    free(job.sizes);
    return status;
}

kiln_status kiln_svm_deal_folds(uint32_t *fold_of, uint32_t *fold_count, uint64_t rows,
                                const kiln_svm_fold_params *params)
{
    static const char op[] = "deal folds";
    kiln_svm_fold_params taken = KILN_SVM_FOLD_PARAMS_INIT;
    KILN_TRY(kn_take_params(op, &taken, params));
    KN_REQUIRE(op, fold_of);
    if (rows < 1 || rows > INT32_MAX)
        return KN_INVALID("%s: %" PRIu64 " rows; there must be from 1 to 2^31 - 1", op, rows);
    if (taken.folds == 0)
        return KN_INVALID("%s: 0 folds; there must be at least 1", op);
    uint32_t classes = 0;
    for (uint32_t row = 0; taken.classes && row < rows; row++) {
        if (taken.classes[row] >= rows)
            return KN_INVALID("%s: row %" PRIu32 " has class %" PRIu32 "; a class must be below the count of rows", op,
                              row, taken.classes[row]);
        classes = KN_MAX(classes, taken.classes[row] + 1);
    }
    uint32_t folds = (uint32_t)KN_MIN(taken.folds, rows);
    KILN_TRY(kn_deal_groups(fold_of, &folds, taken.groups, taken.classes, (uint32_t)rows, classes, taken.seed));
    if (fold_count)
        *fold_count = folds;
    return KILN_OK;
}
