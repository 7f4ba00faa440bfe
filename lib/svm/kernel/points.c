#include "svm/kernel/points.h"

#include <kiln/fence.h>

#include <inttypes.h>
#include <math.h>

enum {
    NORM_SAMPLES = 15,
    PRODUCTS_PER_QUAD = 256, /* On a GPU, a quad of a norm takes about as long as this many multiply-adds of a tile. */
    OUTLIER_NORM = 1024,     /* A point is an outlier if its squared norm is this many times the median. */
    /* The points are written in windows of this many quads, since the host or a driver keeps a copy of a window. */
    WINDOW_QUADS = 1 << 20
};

/* What the pass over the points notes of each, so that its results can be merged in order. */
typedef struct point_note {
    double norm;
    float only_value; /* As in kn_points. */
    bool is_whole;
} point_note;

/* Host memory from which a window is on its way to the device, until the fence has passed. */
typedef struct staging {
    kn_bytes memory;
    kiln_fence *sent;
} staging;

/* The points that are being written. */
typedef struct loading {
    kn_points *points;
    const kn_svm_device *device;
    kn_transform *transform;
    const kiln_svm_data *data;
    const uint32_t *rows;
    svm_point *table;
    point_note *notes;
    staging stagings[2];
} loading;

/* Points that lie side by side in one shard. */
typedef struct window {
    const loading *job;
    uint32_t first;
    uint32_t end;
    uint64_t quads;
    char *to; /* This is where the values of the first point go. */
} window;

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
static float only_value_with(float only_value, float value)
{
    return value != 0 && (only_value == 0 || only_value == value) ? value : NAN;
}

static kiln_status write_points(void *user, uint64_t first, uint64_t end)
{
    const window *own = user;
    const loading *job = own->job;
    for (uint32_t point = own->first + (uint32_t)first; point < own->first + end; point++) {
        void *values = own->to + (job->table[point].start - job->table[own->first].start) * KN_QUAD_BYTES;
        kn_written_point written;
        KILN_TRY(kn_transform_write(job->transform, values, &written, job->data, row_of(job, point)));
        float only_value = 0;
        for (uint32_t i = 0; i < written.count && !isnan(only_value); i++)
            only_value = only_value_with(only_value, ((const svm_entry *)values)[i].value);
        job->table[point].count = written.count;
        job->notes[point] = (point_note){written.norm, only_value, written.is_whole};
    }
    return KILN_OK;
}

static kiln_status fill_window(window *own, void *to)
{
    const loading *job = own->job;
    uint64_t count = own->end - own->first;
    uint64_t values = KN_MAX(KN_QUAD_FLOATS * own->quads, kn_svm_stored(job->data) / job->data->rows * count);
    own->to = to;
    return kn_run_pass(write_points, own, count, values, kn_job_threads(job->device->kernels.queue));
}

static kiln_status map_window(window *own, kiln_buffer *shard, uint64_t offset)
{
    kiln_queue *queue = own->job->device->kernels.queue;
    void *mapped = NULL;
    KILN_TRY(kiln_map(queue, &mapped, shard, offset, own->quads * KN_QUAD_BYTES, KILN_ACCESS_OVERWRITE));
    kiln_status written = fill_window(own, mapped);
    KILN_TRY(kiln_unmap(queue, &mapped, shard));
    return written;
}

/* The device takes one window in while the host fills the next. */
static kiln_status send_window(window *own, kiln_buffer *shard, uint64_t offset, staging *through)
{
    kiln_queue *queue = own->job->device->kernels.queue;
    if (through->sent)
        KILN_TRY(kiln_fence_wait(through->sent, NULL));
    kiln_fence_destroy(&through->sent);
    void *memory = kn_bytes_reserve(&through->memory, own->quads * KN_QUAD_BYTES);
    KILN_TRY(kn_bytes_status(&through->memory));
    KILN_TRY(fill_window(own, memory));
    KILN_TRY(kiln_write_async(queue, shard, offset, memory, own->quads * KN_QUAD_BYTES));
    return kiln_fence_create(queue, &through->sent);
}

static kiln_status write_windows(loading *job)
{
    const svm_point *table = job->table;
    for (uint32_t first = 0, turn = 0; first < job->points->count; turn++) {
        window own = {.job = job, .first = first, .end = first};
        while (own.end < job->points->count && table[own.end].shard == table[first].shard && own.quads < WINDOW_QUADS)
            own.quads += quads_of(job, own.end++);
        kiln_buffer *shard = job->points->shards[table[first].shard];
        uint64_t offset = table[first].start * KN_QUAD_BYTES;
        if (own.quads > 0)
            KILN_TRY(job->device->kernels.gpu ? send_window(&own, shard, offset, &job->stagings[turn % 2])
                                              : map_window(&own, shard, offset));
        first = own.end;
    }
    return KILN_OK;
}

static kiln_status write_values(loading *job)
{
    kiln_status status = write_windows(job);
    kiln_queue *queue = job->device->kernels.queue;
    if (status != KILN_OK)
        KN_KEEPING_MESSAGE((void)kiln_finish(queue));
    else if (job->device->kernels.gpu)
        status = kiln_finish(queue);
    for (size_t i = 0; i < KN_COUNT_OF(job->stagings); i++) {
        kiln_fence_destroy(&job->stagings[i].sent);
        free(job->stagings[i].memory.data);
    }
    return status;
}

static void merge_notes(const loading *job)
{
    kn_points *points = job->points;
    uint32_t sample_count = KN_MIN(points->count, NORM_SAMPLES);
    double norms[NORM_SAMPLES] = {0};
    for (uint32_t point = 0; point < points->count; point++) {
        point_note note = job->notes[point];
        norms[(uint64_t)point * sample_count / points->count] = note.norm;
        if (job->table[point].count > 0)
            points->only_value = only_value_with(points->only_value, note.only_value);
        job->transform->is_whole &= note.is_whole || quads_of(job, point) == 0;
        if (note.norm > points->greatest_norm) {
            points->greatest_norm = note.norm;
            points->longest_row = row_of(job, point);
        }
    }
    kn_median_deviation(norms, KN_MAX(sample_count, 1), &points->median_norm);
}

static kiln_status load(loading *job)
{
    const kn_transform *transform = job->transform;
    bool lookup = transform->function.layout == SVM_PRECOMPUTED;
    /* A precomputed model's support vectors are only serial numbers. */
    if (!lookup || job->rows) {
        KILN_TRY(place_points(job));
        KILN_TRY(KN_NEW(job->notes, job->points->count));
        KILN_TRY(write_values(job));
        merge_notes(job);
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
    loading job = {.points = points, .device = device, .transform = transform, .data = data, .rows = rows};
    KILN_TRY(KN_NEW(job.table, count));
    kiln_status status = load(&job);
    free(job.notes);
    free(job.table);
    return status;
}

void kn_points_release(kn_points *points)
{
    kiln_buffer_destroy(&points->table);
    for (size_t i = 0; i < SVM_SHARDS; i++)
        kiln_buffer_destroy(&points->shards[i]);
}

kiln_status kn_points_fit(kn_transform *transform, bool is_compact, const kn_svm_device *device,
                          const kn_point_source *source)
{
    KILN_TRY((is_compact ? kn_transform_fit_compact : kn_transform_fit)(
        transform, source->stats, source->data, source->kernel, &device->kernels, source->rows, source->count));
    return source->may_shift ? kn_transform_find_centre(transform, source->data, source->rows, source->count, false)
                             : KILN_OK;
}

static kiln_status fit_and_load(kn_points *points, kn_transform *transform, bool is_compact,
                                const kn_svm_device *device, const kn_point_source *source)
{
    KILN_TRY(kn_points_fit(transform, is_compact, device, source));
    return kn_points_load(points, device, transform, source->data, source->rows, source->count);
}

kiln_status kn_points_fit_and_load(kn_points *points, kn_transform *transform, bool *is_compact,
                                   const kn_svm_device *device, const kn_point_source *source)
{
    kiln_status status = fit_and_load(points, transform, *is_compact, device, source);
    if (*is_compact || !device->kernels.gpu || !kn_svm_may_retry(device->kernels.queue, status))
        return status;
    kn_points_release(points);
    kn_transform_release(transform);
    *is_compact = true;
    return fit_and_load(points, transform, true, device, source);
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

static kiln_status launch_gpu_norms(const kn_svm_device *device, uint32_t count, uint32_t longest, kn_args *args)
{
    const kn_kernels *kernels = &device->kernels;
    uint64_t loaders = SVM_CLUSTER(kernels->group);
    uint64_t steps = 1 + kn_divide_up(longest, KN_QUAD_FLOATS * loaders);
    KILN_TRY(kn_check_iterations(kernels, "svm", steps * (loaders + 2)));
    KN_ADD_ARGS(args, kiln_arg_u32(longest));
    return kn_svm_launch_sliced(device, "svm_compute_norms", kn_divide_up(count * loaders, kernels->group),
                                steps * kernels->group * PRODUCTS_PER_QUAD, args);
}

kiln_status kn_points_compute_norms(const kn_points *points, const kn_svm_device *device, svm_function function,
                                    kiln_buffer *batch)
{
    if (!needs_norms(function))
        return KILN_OK;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(points->table), kiln_arg_u32(points->count), KN_ARG_STRUCT(function));
    kn_points_add_shards(&args, points, batch);
    if (device->kernels.gpu)
        return launch_gpu_norms(device, points->count, function.layout == SVM_DENSE ? function.depth : points->longest,
                                &args);
    return kn_svm_launch_items(device, "svm_compute_norms", points->count, &args);
}

void kn_points_add_shards(kn_args *args, const kn_points *points, kiln_buffer *batch)
{
    for (size_t i = 0; i < SVM_SHARDS; i++)
        KN_ADD_ARGS(args, kiln_arg_buffer(points->shards[i]));
    KN_ADD_ARGS(args, kiln_arg_buffer(batch));
}
