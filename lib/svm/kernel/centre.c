#include "svm/kernel/centre.h"

#include <math.h>

enum {
    SAMPLES = 31,
    /* A feature has an offset if its median is this many kernel widths, and this many of its own deviations, from 0. */
    OFFSET_RATIO = 4
};

/* The features that have a value in most of the sample rows. The median of any other is zero. */
typedef struct sampling {
    const kiln_svm_data *data;
    kn_svm_row rows[SAMPLES];
    size_t count;
    unsigned char *tallies; /* for each feature, the sample rows that have it */
    uint32_t *places;       /* for each of the common ones, its number among those */
    double *values;         /* for each of those, one from each sample row */
} sampling;

static bool is_common(const sampling *job, uint32_t feature)
{
    return 2 * job->tallies[feature] >= job->count;
}

static void visit_values(sampling *job, const kn_survey *survey)
{
    for (size_t i = 0; i < job->count; i++) {
        for (uint64_t at = job->rows[i].first; at < job->rows[i].end; at++) {
            double value = kn_svm_value(job->data, at);
            uint32_t number = value != 0 ? kn_feature_number(survey, kn_svm_index(job->data, job->rows[i], at)) : 0;
            if (number && !job->values)
                job->tallies[number - 1]++;
            else if (number && is_common(job, number - 1))
                job->values[job->places[number - 1] * job->count + i] = value;
        }
    }
}

static kiln_status take_medians(kn_frame *frame, sampling *job, bool every_feature)
{
    size_t features = frame->survey->features;
    KILN_TRY(KN_NEW(job->tallies, features));
    KILN_TRY(KN_NEW(job->places, features));
    visit_values(job, frame->survey);
    uint32_t common = 0;
    for (uint32_t feature = 0; feature < features; feature++)
        job->places[feature] = is_common(job, feature) ? common++ : 0;
    KILN_TRY(KN_NEW(job->values, (uint64_t)common * job->count));
    KILN_TRY(KN_NEW(frame->centred, common));
    visit_values(job, frame->survey);
    for (uint32_t feature = 0; feature < features; feature++) {
        if (!is_common(job, feature))
            continue;
        double median = 0;
        double deviation = kn_median_deviation(job->values + job->places[feature] * job->count, job->count, &median);
        if (!every_feature && !(fabs(median) * frame->scale > OFFSET_RATIO && fabs(median) > OFFSET_RATIO * deviation))
            continue;
        if (!frame->centre)
            KILN_TRY(KN_NEW(frame->centre, features));
        frame->centre[feature] = median;
        frame->centred[frame->centred_count++] = feature;
    }
    return KILN_OK;
}

/* A median, not a mean: one wild value must not cost all the others their precision. */
kiln_status kn_find_centre(kn_frame *frame, const kiln_svm_data *data, const uint32_t *rows, uint64_t count,
                           bool every_feature)
{
    sampling job = {.data = data, .count = (size_t)KN_MIN(count, SAMPLES)};
    for (size_t i = 0; i < job.count; i++) {
        uint64_t at = i * count / job.count;
        job.rows[i] = kn_svm_row_of(data, rows ? rows[at] : at);
    }
    kiln_status status = count > 0 ? take_medians(frame, &job, every_feature) : KILN_OK;
    free(job.values);
    free(job.places);
    free(job.tallies);
    return status;
}
