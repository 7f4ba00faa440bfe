#include "svm/data/indices.h"

enum {
    DIGIT_BITS = 11, /* the ends of this many runs stay in the cache */
    DIGITS = 1 << DIGIT_BITS,
    GROUPS_PER_FEATURE = 4 /* at most, so that unless the indices are far apart no group has two */
};

static void sort_by_digit(int32_t *to, const int32_t *from, size_t count, unsigned shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[((uint32_t)from[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[((uint32_t)from[i] >> shift) % DIGITS]++] = from[i];
}

kiln_status kn_sort_indices(int32_t **sorted, const int32_t *indices, size_t count, uint64_t limit)
{
    KILN_TRY(KN_NEW(*sorted, count));
    sort_by_digit(*sorted, indices, count, 0);
    for (unsigned shift = DIGIT_BITS; UINT64_C(1) << shift < limit; shift += DIGIT_BITS) {
        int32_t *further = NULL;
        KILN_TRY(KN_NEW(further, count));
        sort_by_digit(further, *sorted, count, shift);
        free(*sorted);
        *sorted = further;
    }
    return KILN_OK;
}

kiln_status kn_directory_init(kn_directory *directory, const kn_libsvm_range *range)
{
    *directory = (kn_directory){.features = range->features};
    if (range->feature_count == 0)
        return KILN_OK;
    uint32_t highest = (uint32_t)range->features[range->feature_count - 1].index;
    while (highest >> directory->shift >= (uint64_t)range->feature_count * GROUPS_PER_FEATURE)
        directory->shift++;
    directory->groups = (highest >> directory->shift) + 1;
    KILN_TRY(KN_NEW(directory->starts, (uint64_t)directory->groups + 1));
    for (size_t i = 0; i < range->feature_count; i++)
        directory->starts[((uint32_t)range->features[i].index >> directory->shift) + 1]++;
    for (uint32_t group = 0; group < directory->groups; group++)
        directory->starts[group + 1] += directory->starts[group];
    return KILN_OK;
}
