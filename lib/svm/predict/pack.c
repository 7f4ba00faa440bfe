#include "svm/predict/pack.h"

#include <math.h>
#include <string.h>

static uint64_t most_quads(const kn_host_batch *own, uint32_t i)
{
    kn_svm_row span = kn_svm_row_of(own->wanted->data, kn_row_in_batch(own, i));
    return kn_transform_quads(&own->predictor->transform, span.end - span.first);
}

static void take_rows(kn_host_batch *own)
{
    uint64_t left = own->wanted->count - own->first;
    bool is_strip_limited =
        !own->predictor->device.kernels.gpu && own->predictor->transform.function.layout == SVM_SPARSE_WIDE;
    uint64_t longest = 0;
    uint32_t widest = kn_widest_batch(own->predictor, longest, own->wanted->by_probability);
    for (; own->count < left; own->count++) {
        uint64_t quads = most_quads(own, own->count);
        if (quads > longest)
            widest = kn_widest_batch(own->predictor, longest = quads, own->wanted->by_probability);
        if (own->count >= widest ||
            (own->count > 0 && is_strip_limited && 2 * (own->quads + quads) > SVM_CPU_STRIP_ENTRIES))
            break;
        own->quads += quads;
    }
}

kiln_status kn_stage(void **memory, kn_bytes *staging, uint64_t bytes)
{
    *memory = kn_bytes_reserve(staging, bytes);
    kiln_status status = kn_bytes_status(staging);
    staging->failed = false;
    return status;
}

/* A row that would overflow floats is left to the host, and the device gets the origin in its place. */
static kiln_status make_point(const kn_host_batch *own, uint32_t i, void *values, uint32_t *count)
{
    const kiln_svm_predictor *predictor = own->predictor;
    kn_uncertain_sample *sample = &own->samples[i];
    *sample = (kn_uncertain_sample){.row = kn_row_in_batch(own, i),
                                    .position = own->first + i,
                                    .error = {HUGE_VAL, HUGE_VAL, false, false},
                                    .is_close = true};
    kn_written_point written;
    kiln_status status = kn_transform_write(&predictor->transform, values, &written, own->wanted->data, sample->row);
    if (status == KILN_ERR_UNSUPPORTED) {
        *count = 0;
        if (!kn_transform_is_sparse(&predictor->transform))
            memset(values, 0, (size_t)kn_transform_quads(&predictor->transform, 0) * KN_QUAD_BYTES);
        return KILN_OK;
    }
    KILN_TRY(status);
    *count = written.count;
    sample->is_close = false;
    sample->error = kn_points_error(&predictor->vectors, &predictor->transform, written.norm);
    return KILN_OK;
}

static uint32_t quads_used(const kn_transform *transform, svm_point point)
{
    return (uint32_t)(kn_transform_is_sparse(transform) ? kn_divide_up(point.count, 2)
                                                        : kn_transform_quads(transform, 0));
}

/* The first point keeps its place, and each of the others follows the one before it. */
static kiln_status make_some_points(void *user, uint64_t first, uint64_t end)
{
    const kn_host_batch *own = user;
    svm_point *table = own->table;
    for (uint32_t i = (uint32_t)first; i < end; i++) {
        if (i > first)
            table[i].start = table[i - 1].start + quads_used(&own->predictor->transform, table[i - 1]);
        KILN_TRY(make_point(own, i, table + table[i].start, &table[i].count));
    }
    return KILN_OK;
}

/* Closes the gaps that sparse points leave between the threads' chunks. */
static void join_points(kn_host_batch *own)
{
    svm_point *table = own->table;
    uint32_t used = own->count;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t quads = quads_used(&own->predictor->transform, table[i]);
        if (table[i].start != used)
            memmove(table + used, table + table[i].start, quads * KN_QUAD_BYTES);
        table[i].start = used;
        used += quads;
        if (!own->samples[i].is_close)
            own->worst_error = fmax(own->worst_error, own->samples[i].error.bound);
    }
    own->contents = (kn_span){table, used * KN_QUAD_BYTES};
}

kiln_status kn_pack_batch(kn_host_batch *own)
{
    const kiln_svm_predictor *predictor = own->predictor;
    take_rows(own);
    void *memory = NULL;
    KILN_TRY(kn_stage(&memory, &own->memory->points, (own->count + own->quads) * KN_QUAD_BYTES));
    own->table = memory;
    KILN_TRY(kn_stage(&memory, &own->memory->uncertain, own->count * sizeof *own->samples));
    own->samples = memory;
    for (uint32_t i = 0, start = own->count; i < own->count; start += (uint32_t)most_quads(own, i++))
        own->table[i] = (svm_point){.shard = SVM_BATCH_SHARD, .start = start};
    KILN_TRY(kn_run_pass(make_some_points, own, own->count, KN_QUAD_FLOATS * own->quads, predictor->rechecker.threads));
    join_points(own);
    return KILN_OK;
}
