#include "svm/kernel/points.h"

#include <inttypes.h>
#include <math.h>

enum {
    NORM_SAMPLES = 15,
    OUTLIER_NORM = 1024,   /* A point is an outlier if its squared norm is this many times the median. */
    MAPPED_QUADS = 1 << 20 /* Only this many are mapped at a time, since a driver may keep a copy of them. */
};

/* The points that are being written. */
typedef struct loading {
    kn_points *points;
    const kn_svm_device *device;
    kn_transform *transform;
    const kiln_svm_data *data;
    const uint32_t *rows;
    svm_point *table;
    double *norms; /* The squared norms of NORM_SAMPLES points, taken at even steps. */
} loading;

static uint64_t row_of(const loading *job, uint32_t point)
{
    return job->rows ? job->rows[point] : point;
}

static uint64_t quads_of(const loading *job, uint32_t point)
{
    const uint32_t *counts = job->transform->stats->counts;
    return kn_transform_quads(job->transform, counts ? counts[row_of(job, point)] : 0);
}

static kiln_status place_points(const loading *job)
{
    const kiln_device_info *info = kiln_context_device(job->device->context);
    uint64_t room = KN_MIN(info->max_buffer_bytes / KN_QUAD_BYTES, UINT32_MAX);
    uint64_t used[SVM_SHARDS] = {0};
    uint32_t shard = 0;
    for (uint32_t point = 0; point < job->points->count; point++) {
        uint64_t quads = quads_of(job, point);
        shard += used[shard] + quads > room;
        if (shard == SVM_SHARDS || quads > room)
            return KN_FAIL(KILN_ERR_UNSUPPORTED,
                           "svm: only %" PRIu32 " of the %" PRIu32 " rows fit in %d buffers of %" PRIu64 " bytes on %s",
                           point, job->points->count, SVM_SHARDS, info->max_buffer_bytes, info->name);
        job->table[point] = (svm_point){.shard = shard, .start = (uint32_t)used[shard]};
        used[shard] += quads;
    }
    for (uint32_t i = 0; i <= shard; i++)
        KILN_TRY(kn_svm_reserve(job->device, &job->points->shards[i], used[i], KN_QUAD_BYTES));
    return KILN_OK;
}

/* An only_value of 0 means that there has been no entry, so one that underflowed to 0 counts as different. */
static void compare_entries(kn_points *points, const svm_entry *entries, uint32_t count)
{
    for (uint32_t i = 0; i < count && !isnan(points->only_value); i++) {
        float value = entries[i].value;
        bool same = value != 0 && (points->only_value == 0 || points->only_value == value);
        points->only_value = same ? value : NAN;
    }
}

/* `to` is where the values of point `first` start. */
static kiln_status write_points(const loading *job, char *to, uint32_t first, uint32_t end)
{
    for (uint32_t point = first; point < end; point++) {
        svm_point *own = &job->table[point];
        void *values = to + (own->start - job->table[first].start) * KN_QUAD_BYTES;
        double norm = 0;
        KILN_TRY(kn_transform_write(job->transform, values, &own->count, &norm, job->data, row_of(job, point)));
        compare_entries(job->points, values, own->count);
        job->norms[(uint64_t)point * KN_MIN(job->points->count, NORM_SAMPLES) / job->points->count] = norm;
        if (norm > job->points->greatest_norm) {
            job->points->greatest_norm = norm;
            job->points->longest_row = row_of(job, point);
        }
    }
    return KILN_OK;
}

static kiln_status write_values(const loading *job)
{
    kiln_queue *queue = job->device->kernels.queue;
    const svm_point *table = job->table;
    for (uint32_t first = 0, end = 0; first < job->points->count; first = end) {
        uint64_t quads = 0;
        for (; end < job->points->count && table[end].shard == table[first].shard && quads < MAPPED_QUADS; end++)
            quads += quads_of(job, end);
        if (quads == 0)
            continue;
        kiln_buffer *shard = job->points->shards[table[first].shard];
        void *mapped = NULL;
        KILN_TRY(kiln_map(queue, &mapped, shard, table[first].start * KN_QUAD_BYTES, quads * KN_QUAD_BYTES,
                          KILN_ACCESS_OVERWRITE));
        kiln_status written = write_points(job, mapped, first, end);
        KILN_TRY(kiln_unmap(queue, &mapped, shard));
        KILN_TRY(written);
    }
    return KILN_OK;
}

static kiln_status load(const loading *job)
{
    const kn_transform *transform = job->transform;
    bool lookup = transform->function.layout == SVM_PRECOMPUTED;
    /* A precomputed model's support vectors are only serial numbers. */
    if (!lookup || job->rows) {
        KILN_TRY(place_points(job));
        KILN_TRY(write_values(job));
    }
    kn_points_count_entries(job->points, job->table);
    for (uint32_t point = 0; lookup && point < job->points->count; point++)
        job->table[point].count =
            kn_feature_number(transform->stats, (int32_t)kn_svm_serial(job->data, row_of(job, point))) - 1;
    return kn_svm_upload(job->device, &job->points->table, job->table, job->points->count, sizeof(svm_point));
}

kiln_status kn_points_load(kn_points *points, const kn_svm_device *device, kn_transform *transform,
                           const kiln_svm_data *data, const uint32_t *rows, uint32_t count)
{
    *points = (kn_points){.count = count};
    double norms[NORM_SAMPLES] = {0};
    loading job = {points, device, transform, data, rows, NULL, norms};
    KILN_TRY(KN_NEW(job.table, count));
    kiln_status status = load(&job);
    kn_median_deviation(norms, KN_MAX(KN_MIN(count, NORM_SAMPLES), 1), &points->median_norm);
    free(job.table);
    return status;
}

void kn_points_release(kn_points *points)
{
    kiln_buffer_destroy(&points->table);
    for (size_t i = 0; i < SVM_SHARDS; i++)
        kiln_buffer_destroy(&points->shards[i]);
}

kn_float_error kn_points_error(const kn_points *points, const kn_transform *transform, double norm)
{
    const svm_function *function = &transform->function;
    kn_float_error error = kn_transform_error(transform, norm, points->greatest_norm,
                                              kn_transform_is_sparse(transform) ? points->longest : function->depth);
    /* The error of a dot product grows with its rows. */
    error.is_uneven |= function->kind != SVM_RBF && points->greatest_norm > OUTLIER_NORM * points->median_norm;
    return error;
}

void kn_points_count_entries(kn_points *points, const svm_point *table)
{
    uint64_t total = 0;
    points->longest = 0;
    for (uint32_t point = 0; point < points->count; point++) {
        total += table[point].count;
        points->longest = KN_MAX(points->longest, table[point].count);
    }
    points->strip_entries = KN_MAX(KN_MIN(total, SVM_CPU_STRIP_ENTRIES), points->longest);
}

kiln_status kn_points_compute_norms(const kn_points *points, const kn_svm_device *device, svm_function function,
                                    kiln_buffer *batch)
{
    if (!needs_norms(function))
        return KILN_OK;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(points->table), kiln_arg_u32(points->count), KN_ARG_STRUCT(function));
    kn_points_add_shards(&args, points, batch);
    return kn_svm_launch_items(device, "svm_compute_norms", points->count, &args);
}

void kn_points_add_shards(kn_args *args, const kn_points *points, kiln_buffer *batch)
{
    for (size_t i = 0; i < SVM_SHARDS; i++)
        KN_ADD_ARGS(args, kiln_arg_buffer(points->shards[i]));
    KN_ADD_ARGS(args, kiln_arg_buffer(batch));
}
