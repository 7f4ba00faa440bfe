#include "svm/folds.h"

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
