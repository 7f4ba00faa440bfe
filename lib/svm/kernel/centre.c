/* Finding the origin of a feature transform. A float keeps seven digits of a value's distance from there. */
#include "svm/kernel/transform.h"

#include <math.h>

enum {
    SAMPLES = 31,
    /* A feature has an offset if its median is this many kernel widths, and this many of its own deviations, from 0. */
    OFFSET_RATIO = 4
};

/* A feature is common if it has a value in most of the sample rows. The median of any other feature is zero. */
typedef struct sampling {
    const kiln_svm_data *data;
    kn_svm_row rows[SAMPLES];
    size_t count;
    unsigned char *counts; /* For each feature, the number of sample rows that have it. */
    uint32_t *positions;   /* Each common feature's index among the common ones. */
    double *values;        /* Each common feature's value in each sample row. */
} sampling;

static bool is_common(const sampling *job, uint32_t feature)
{
    return 2 * job->counts[feature] >= job->count;
}

static void visit_values(sampling *job, const kn_data_stats *stats)
{
    for (size_t i = 0; i < job->count; i++) {
        for (uint64_t at = job->rows[i].first; at < job->rows[i].end; at++) {
            double value = kn_svm_value(job->data, at);
            uint32_t number = value != 0 ? kn_feature_number(stats, kn_svm_index(job->data, job->rows[i], at)) : 0;
            if (number && !job->values)
                job->counts[number - 1]++;
            else if (number && is_common(job, number - 1))
                job->values[job->positions[number - 1] * job->count + i] = value;
        }
    }
}

static kiln_status take_medians(kn_transform *transform, sampling *job, bool every_feature)
{
    size_t features = transform->stats->features;
    KILN_TRY(KN_NEW(job->counts, features));
    KILN_TRY(KN_NEW(job->positions, features));
    visit_values(job, transform->stats);
    uint32_t common = 0;
    for (uint32_t feature = 0; feature < features; feature++)
        job->positions[feature] = is_common(job, feature) ? common++ : 0;
    KILN_TRY(KN_NEW(job->values, (uint64_t)common * job->count));
    KILN_TRY(KN_NEW(transform->centred, common));
    visit_values(job, transform->stats);
    for (uint32_t feature = 0; feature < features; feature++) {
        if (!is_common(job, feature))
            continue;
        double median = 0;
        double deviation = kn_median_deviation(job->values + job->positions[feature] * job->count, job->count, &median);
        if (!every_feature &&
            !(fabs(median) * transform->scale > OFFSET_RATIO && fabs(median) > OFFSET_RATIO * deviation))
            continue;
        if (!transform->centre)
            KILN_TRY(KN_NEW(transform->centre, features));
        transform->centre[feature] = median;
        transform->centred[transform->centred_count++] = feature;
    }
    return KILN_OK;
}

/* The centre is a median and not a mean, so that one wild value does not cost all the others their precision. */
kiln_status kn_transform_find_centre(kn_transform *transform, const kiln_svm_data *data, const uint32_t *rows,
                                     uint64_t count, bool every_feature)
{
    sampling job = {.data = data, .count = (size_t)KN_MIN(count, SAMPLES)};
    for (size_t i = 0; i < job.count; i++) {
        uint64_t at = i * count / job.count;
        job.rows[i] = kn_svm_row_of(data, rows ? rows[at] : at);
    }
    kiln_status status = count > 0 ? take_medians(transform, &job, every_feature) : KILN_OK;
    free(job.values);
    free(job.positions);
    free(job.counts);
    return status;
}
