/* A large kiln_write_async, with launches behind it that must wait for all of its bytes. */
#include "workloads.h"

#include "base/memory.h"
#include "os/os.h"

#include <kiln/reduce.h>

enum {
    PARTS = 128, /* Each takes two reductions, so the launches are more than a queue holds. */
    PART_FLOATS = CLI_WRITE_ASYNC_BYTES / sizeof(float) / PARTS
};

typedef struct upload {
    kiln_queue *queue;
    float *values;
    kiln_buffer *buffer;
    kiln_buffer *extremes; /* The least and the greatest value of each part. */
} upload;

/* The last part comes first, since it is the last to arrive. */
static kiln_status launch_behind(const upload *job)
{
    for (int64_t i = 2 * (int64_t)PARTS - 1; i >= 0; i--) {
        kiln_tensor part = kiln_tensor_dense(job->buffer, KILN_F32, 1, (int64_t[]){PART_FLOATS});
        kiln_tensor extreme = kiln_tensor_dense(job->extremes, KILN_F32, 0, NULL);
        part.offset = i / 2 * PART_FLOATS;
        extreme.offset = i;
        KILN_TRY(kiln_reduce(job->queue, &extreme, &part, i % 2 ? KILN_REDUCE_MAX : KILN_REDUCE_MIN, NULL));
    }
    return KILN_OK;
}

/* Every part of every run has a value of its own. */
static kiln_status run_once(cli_write_timing *timing, const upload *job, size_t run)
{
    for (size_t i = 0; i < (size_t)PARTS * PART_FLOATS; i++) {
        size_t value = run * PARTS + i / PART_FLOATS;
        job->values[i] = (float)value;
    }
    float extremes[2 * PARTS];
    double start = kn_now();
    KILN_TRY(kiln_write_async(job->queue, job->buffer, 0, job->values, CLI_WRITE_ASYNC_BYTES));
    timing->call_seconds = kn_now() - start;
    KILN_TRY(launch_behind(job));
    KILN_TRY(kiln_read(job->queue, extremes, job->extremes, 0, sizeof extremes));
    timing->seconds = kn_now() - start;
    for (size_t i = 0; i < 2 * (size_t)PARTS; i++) {
        size_t written = run * PARTS + i / 2;
        if (extremes[i] != (float)written)
            return KN_FAIL(KILN_ERR_MISMATCH, "a launch read %g where %zu had been written", (double)extremes[i],
                           written);
    }
    return KILN_OK;
}

static kiln_status run_all(cli_write_timing *timings, size_t runs, upload *job)
{
    kiln_context *context = kiln_queue_context(job->queue);
    KILN_TRY(KN_NEW(job->values, (size_t)PARTS * PART_FLOATS));
    KILN_TRY(kiln_buffer_create(context, &job->buffer, CLI_WRITE_ASYNC_BYTES, NULL));
    KILN_TRY(kiln_buffer_create(context, &job->extremes, sizeof(float[2 * PARTS]), NULL));
    for (size_t run = 0; run < runs; run++)
        KILN_TRY(run_once(&timings[run], job, run + 1));
    return KILN_OK;
}

kiln_status cli_write_async_time(cli_write_timing *timings, size_t runs, kiln_queue *queue)
{
    upload job = {.queue = queue};
    kiln_status status = run_all(timings, runs, &job);
    if (status != KILN_OK)
        (void)kiln_finish(queue); /* The write may still be reading the values. */
    kiln_buffer_destroy(&job.buffer);
    kiln_buffer_destroy(&job.extremes);
    free(job.values);
    return status;
}
