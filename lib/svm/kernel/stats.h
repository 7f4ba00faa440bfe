/* The statistics that one pass over a dataset collects. None of them depends on whether it is given dense or sparse. */
#ifndef KN_SVM_KERNEL_STATS_H
#define KN_SVM_KERNEL_STATS_H

#include "svm/data/data.h"

typedef struct kn_data_stats {
    /* The features are the indices that have a value other than zero. For a precomputed kernel they are the rows'
     * serial numbers, and no other statistics are collected. */
    size_t features;
    int32_t *indices;  /* The features' indices, in ascending order. */
    uint32_t *numbers; /* kn_feature_number's result for each index below `index_end`; NULL if those are too many. */
    uint64_t index_end;

    uint64_t nonzeros;
    uint32_t *counts;     /* The number of values other than zero in each row. */
    double *fingerprints; /* Equal rows have equal fingerprints, and other rows seldom do. */
} kn_data_stats;

/* Refuses a value that is not finite. `threads` is as kn_job_threads gives them, and changes no result. Release the
 * statistics whether or not this succeeds. */
kiln_status kn_data_stats_init(kn_data_stats *stats, const kiln_svm_data *data, kiln_svm_kernel kernel, size_t threads);
void kn_data_stats_release(kn_data_stats *stats);

uint32_t kn_search_feature(const kn_data_stats *stats, int32_t index);

/* Gives the number, from 1, of the feature that has this index, or 0 if there is none. */
static inline uint32_t kn_feature_number(const kn_data_stats *stats, int32_t index)
{
    if ((uint64_t)index >= stats->index_end)
        return 0;
    return stats->numbers ? stats->numbers[index] : kn_search_feature(stats, index);
}

#endif
