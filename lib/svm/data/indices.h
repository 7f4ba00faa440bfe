/* Sorting and finding features by index, in memory that goes by their count and not by the highest. */
#ifndef KN_SVM_DATA_INDICES_H
#define KN_SVM_DATA_INDICES_H

#include "svm/data/libsvm_range.h"

/* A sorted copy of indices that are all below `limit`. The caller frees it in any case. */
kiln_status kn_sort_indices(int32_t **sorted, const int32_t *indices, size_t count, uint64_t limit);

/* The features whose indices agree but for their low `shift` bits are a group. Free `starts`. */
typedef struct kn_directory {
    kn_feature_range *features;
    uint32_t *starts; /* of each group among the features, and then their end */
    uint32_t groups;
    unsigned shift;
} kn_directory;

kiln_status kn_directory_init(kn_directory *directory, const kn_libsvm_range *range);

/* NULL if there is none. */
static inline kn_feature_range *kn_directory_find(const kn_directory *directory, int32_t index)
{
    uint32_t group = (uint32_t)index >> directory->shift;
    if (group >= directory->groups)
        return NULL;
    uint32_t first = directory->starts[group];
    uint32_t end = directory->starts[group + 1];
    while (end - first > 1) {
        uint32_t middle = first + (end - first) / 2;
        *(directory->features[middle].index <= index ? &first : &end) = middle;
    }
    return first < end && directory->features[first].index == index ? &directory->features[first] : NULL;
}

#endif
