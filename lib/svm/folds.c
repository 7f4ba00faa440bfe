#include "svm/folds.h"

#include "base/arith.h"
#include "base/memory.h"

/* Steele, Lea and Flood's SplitMix64: any seed is a good one, zero included. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* A product in place of a remainder, which would cost a division a row. */
static uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)((next_random(state) >> 32) * limit >> 32);
}

/* `order` starts as zeros. */
static void shuffle_rows(uint32_t *order, uint32_t rows, uint64_t seed)
{
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t place = random_below(&seed, row + 1);
        order[row] = order[place];
        order[place] = row;
    }
}

/* The deal goes round the folds, and each class takes it up where the class before leaves it. */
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

/* Numbers the groups from 0, by their first rows, so that the folds do not depend on what the groups are called. */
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
    uint32_t *group_folds = NULL;
    KILN_TRY(KN_NEW(group_folds, 2 * (uint64_t)count));
    uint32_t *group_classes = group_folds + count;
    for (uint32_t row = rows; class_of && row-- > 0;)
        group_classes[fold_of[row]] = class_of[row];
    kiln_status status = kn_deal_folds(group_folds, class_of ? group_classes : NULL, count, classes, *folds, seed);
    for (uint32_t row = 0; row < rows; row++)
        fold_of[row] = group_folds[fold_of[row]];
    free(group_folds);
    return status;
}
