#include "counts.h"

#include "base/arith.h"

#include <string.h>

kiln_status cli_count_values(cli_value_counts *counts, const double *values, size_t rows)
{
    KILN_TRY(KN_NEW(counts->values, rows));
    KILN_TRY(KN_NEW(counts->value_of, rows));
    if (rows > 0)
        qsort(memcpy(counts->values, values, rows * sizeof *values), rows, sizeof *values, kn_compare_doubles);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        if (count == 0 || counts->values[i] != counts->values[count - 1])
            counts->values[count++] = counts->values[i];
    KILN_TRY(KN_NEW(counts->sizes, count));
    counts->count = count;
    for (size_t row = 0; row < rows; row++) {
        const double *found = bsearch(&values[row], counts->values, count, sizeof *values, kn_compare_doubles);
        counts->value_of[row] = (uint32_t)(found - counts->values);
        counts->sizes[counts->value_of[row]]++;
    }
    counts->smallest = rows;
    for (size_t i = 0; i < count; i++) {
        counts->smallest = KN_MIN(counts->smallest, counts->sizes[i]);
        counts->largest = KN_MAX(counts->largest, counts->sizes[i]);
    }
    return KILN_OK;
}

void cli_value_counts_release(cli_value_counts *counts)
{
    free(counts->values);
    free(counts->value_of);
    free(counts->sizes);
}

/* The hash table uses linear probing. An entry is the first row that has a key plus one, or 0 if it is free. */
kiln_status cli_number_groups(uint32_t *number_of, uint32_t *count, const uint64_t *keys, uint32_t rows)
{
    unsigned bits = kn_log2_up(2 * (uint64_t)rows + 2);
    uint64_t size = UINT64_C(1) << bits;
    uint32_t *table = NULL;
    KILN_TRY(KN_NEW(table, size));
    *count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t at = keys[row] * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
        while (table[at] && keys[table[at] - 1] != keys[row])
            at = (at + 1) % size;
        number_of[row] = table[at] ? number_of[table[at] - 1] : (*count)++;
        table[at] = table[at] ? table[at] : row + 1;
    }
    free(table);
    return KILN_OK;
}
