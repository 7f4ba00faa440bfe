/* Finding the distinct values among labels, times or the keys of groups. */
#ifndef CLI_LEARNING_COUNTS_H
#define CLI_LEARNING_COUNTS_H

#include "base/memory.h"

/* The distinct values in ascending order, and how many rows have each. Start from {0}. */
typedef struct cli_value_counts {
    double *values;
    size_t count;
    uint32_t *value_of; /* for each row, the index of its value */
    size_t *sizes;
    size_t smallest; /* These two are the least and the greatest of the sizes. */
    size_t largest;
} cli_value_counts;

/* Release the counts whether or not this succeeds. */
kiln_status cli_count_values(cli_value_counts *counts, const double *values, size_t rows);
void cli_value_counts_release(cli_value_counts *counts);

/* Numbers the distinct keys from 0, in the order of their first rows, and gives their count. */
kiln_status cli_number_groups(uint32_t *number_of, uint32_t *count, const uint64_t *keys, uint32_t rows);

#endif
