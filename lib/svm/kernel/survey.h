/* What one pass over the samples finds out. None of it depends on whether they are given dense or sparse. */
#ifndef KN_SVM_KERNEL_SURVEY_H
#define KN_SVM_KERNEL_SURVEY_H

#include "svm/data/data.h"

typedef struct kn_survey {
    /* The features are the indices that have a value other than zero. For a precomputed kernel they are the rows'
     * serial numbers, and the survey has nothing else. */
    size_t features;
    int32_t *indices;  /* ascending */
    uint32_t *numbers; /* what kn_feature_number gives, for each index below `index_end`; NULL if those are too many */
    uint64_t index_end;

    uint64_t nonzeros;
    uint32_t *counts;     /* of each row's values that are not zero */
    double *fingerprints; /* of each row: equal for equal rows, and seldom for others */
} kn_survey;

/* Refuses a value that is not finite. Release the survey whether or not this succeeds. */
kiln_status kn_survey_take(kn_survey *survey, const kiln_svm_data *data, kiln_svm_kernel kernel);
void kn_survey_release(kn_survey *survey);

uint32_t kn_search_feature(const kn_survey *survey, int32_t index);

/* One more than the feature that has this index, or 0 if there is none. */
static inline uint32_t kn_feature_number(const kn_survey *survey, int32_t index)
{
    if ((uint64_t)index >= survey->index_end)
        return 0;
    return survey->numbers ? survey->numbers[index] : kn_search_feature(survey, index);
}

#endif
