#include "ops/stats/many.h"

#include "ops/common/tensor.h"
#include "ops/histogram/keyed_input.h"

#include "stats/layout.h"

#include <kiln/verify.h>

enum {
    GPU_SMALL_PER_ITEM = 64
};

/* Small tensors of one type, which wait for their launch. */
typedef struct batch {
    kn_keyed_input input; /* This describes any one of the tensors. */
    stats_small_tensors tensors;
    kiln_arg buffers[STATS_SMALL_TENSORS];
    size_t count;
} batch;

typedef struct job {
    kiln_queue *queue;
    kiln_buffer *cells;
    batch waiting;
} job;

static kiln_status launch_waiting(job *work)
{
    batch *small = &work->waiting;
    size_t count = small->count;
    small->count = 0;
    kiln_arg args[3 + STATS_SMALL_TENSORS] = {kiln_arg_buffer(work->cells), KN_ARG_STRUCT(small->tensors),
                                              KN_ARG_STRUCT(small->input.type)};
    for (size_t i = 0; i < STATS_SMALL_TENSORS; i++)
        args[3 + i] = i < count ? small->buffers[i] : kiln_arg_buffer(NULL);
    return count ? kn_kernels_launch(&small->input.kernels, "stats_of_small", count, args, KN_COUNT_OF(args)) : KILN_OK;
}

static kiln_status keep_iterator(void *kept, const kn_iterator *iterator)
{
    *(kn_iterator *)kept = *iterator;
    return KILN_OK;
}

/* Tells whether one work-group can take the whole tensor, and if so gives its iterator. */
static bool is_small(kn_iterator *iterator, const kn_keyed_input *input, uint32_t bins)
{
    uint64_t values = kn_element_count(input->tensor);
    uint64_t most = input->kernels.gpu ? (uint64_t)input->kernels.group * GPU_SMALL_PER_ITEM : KN_CPU_CHUNK;
    return values > 0 && values <= most && bins <= STATS_SMALL_BINS &&
           kn_keyed_cut(input, 1, (uint32_t)most, keep_iterator, iterator) == KILN_OK && iterator->rank == 1;
}

static kiln_status measure_alone(const job *work, const kn_stats_request *request, int64_t cell)
{
    kiln_tensor summary = kiln_tensor_dense(work->cells, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH});
    kiln_tensor counts = kiln_tensor_dense(work->cells, KILN_I64, 1, (int64_t[]){request->bins});
    summary.offset = cell;
    counts.offset = cell + KILN_SUMMARY_LENGTH;
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = request->bins ? &counts : NULL;
    params.flags = request->flags;
    return kiln_stats(work->queue, &summary, request->tensor, &params);
}

static kiln_status measure(job *work, const kn_stats_request *request, int64_t cell)
{
    kn_keyed_input input;
    kn_iterator iterator;
    KILN_TRY(kn_check_input("stats", "in", work->queue, request->tensor));
    KILN_TRY(kn_keyed_input_open(&input, work->queue, "stats", &kn_stats_program, request->tensor));
    /* Only a call of kiln_stats is verified. */
    if (kiln_queue_verifies(work->queue) || !is_small(&iterator, &input, request->bins))
        return measure_alone(work, request, cell);
    batch *small = &work->waiting;
    if (small->count == STATS_SMALL_TENSORS || (small->count && small->input.tensor->type != request->tensor->type))
        KILN_TRY(launch_waiting(work));
    small->input = input;
    small->buffers[small->count] = kiln_arg_buffer(request->tensor->buffer);
    small->tensors.of[small->count++] = (stats_small_tensor){.offset = iterator.offset[0],
                                                             .stride = iterator.stride[0].of[0],
                                                             .out_offset = cell,
                                                             .count = iterator.count,
                                                             .wanted = ~request->flags & STATS_ALL,
                                                             .bins = request->bins,
                                                             .reading = kn_keyed_read_mode(&input, &iterator)};
    return KILN_OK;
}

static kiln_status measure_all(job *work, const kn_stats_request *requests, size_t count)
{
    for (size_t i = 0, cell = 0; i < count; cell += kn_stats_cell_count(&requests[i++]))
        KILN_TRY(measure(work, &requests[i], (int64_t)cell));
    return launch_waiting(work);
}

kiln_status kn_stats_of_many(kiln_queue *queue, kn_stats_cell *cells, const kn_stats_request *requests, size_t count)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += kn_stats_cell_count(&requests[i]) * sizeof *cells;
    if (bytes == 0)
        return KILN_OK;
    job work = {.queue = queue};
    KILN_TRY(kiln_scratch_borrow(queue, &work.cells, bytes));
    kiln_status status = measure_all(&work, requests, count);
    if (status == KILN_OK)
        status = kiln_read_async(queue, cells, work.cells, 0, bytes);
    kiln_scratch_return(queue, &work.cells);
    return status;
}
