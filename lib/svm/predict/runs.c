#include "svm/predict/runs.h"

enum {
    /* Lists of up to this many terms are not worth the launch that would merge their runs. */
    LONGEST_WHOLE_LIST = 2 * SVM_STRIPE
};

typedef struct planning {
    kn_runs *plan;
    const kn_svm_device *device;
    const kn_expansion *expansion;
    uint32_t chunk_vectors;
    kn_bytes runs;
    kn_bytes merges;
} planning;

static void add_run(planning *job, uint32_t first, uint32_t count, uint32_t stripe)
{
    const svm_run run = {first, count, job->plan->whole.run_count++, stripe};
    kn_bytes_append(&job->runs, &run, sizeof run);
    job->plan->longest_run = KN_MAX(job->plan->longest_run, count);
}

/* The terms of a list ascend by their vectors. */
static void cut_list(planning *job, svm_list list)
{
    const svm_term *terms = (const void *)job->expansion->terms.data;
    svm_list merge = {job->plan->whole.run_count, 0};
    for (uint32_t first = list.first, end = first; first < list.first + list.count; first = end, merge.count++) {
        uint32_t stripe = terms[first].row / SVM_STRIPE;
        while (end < list.first + list.count && terms[end].row / SVM_STRIPE == stripe)
            end++;
        add_run(job, first, end - first, stripe);
    }
    kn_bytes_append(&job->merges, &merge, sizeof merge);
    job->plan->longest_merge = KN_MAX(job->plan->longest_merge, merge.count);
}

static int compare_runs(const void *a, const void *b)
{
    const svm_run *one = a;
    const svm_run *other = b;
    if (one->stripe != other->stripe)
        return one->stripe < other->stripe ? -1 : 1;
    return (one->total > other->total) - (one->total < other->total);
}

static kiln_status request_rows(const planning *job, kn_model_chunk *chunk, uint32_t count)
{
    kn_bytes requests = {0};
    for (uint32_t slot = 0; slot < count; slot++) {
        const svm_request request = {chunk->first_vector + KN_MIN(slot, chunk->vector_count - 1), slot};
        kn_bytes_append(&requests, &request, sizeof request);
    }
    return kn_svm_upload_bytes(job->device, &chunk->requests, &requests);
}

/* The chunks are whole stripes, and about equally large. */
static kiln_status make_chunks(const planning *job)
{
    kn_runs *plan = job->plan;
    const svm_run *runs = (const void *)job->runs.data;
    uint32_t vectors = plan->whole.vector_count;
    uint32_t size = (uint32_t)kn_round_up(kn_divide_up(vectors, kn_divide_up(vectors, job->chunk_vectors)), SVM_STRIPE);
    KILN_TRY(KN_NEW(plan->chunks, kn_divide_up(vectors, size)));
    for (uint32_t first = 0, run = 0; first < vectors; first += size) {
        kn_model_chunk *chunk = &plan->chunks[plan->chunk_count++];
        *chunk =
            (kn_model_chunk){.first_vector = first, .vector_count = KN_MIN(size, vectors - first), .first_run = run};
        while (runs && run < plan->whole.run_count && runs[run].stripe < (first + size) / SVM_STRIPE)
            run++;
        chunk->run_count = run - chunk->first_run;
        KILN_TRY(request_rows(job, chunk, plan->chunks[0].vector_count));
    }
    return KILN_OK;
}

static kiln_status make_plan(planning *job)
{
    kn_runs *plan = job->plan;
    const svm_list *lists = (const void *)job->expansion->lists.data;
    bool has_chunks = plan->whole.vector_count > job->chunk_vectors;
    bool cuts = has_chunks || job->expansion->longest_list > LONGEST_WHOLE_LIST;
    for (size_t pair = 0; pair < job->expansion->lists.size / sizeof *lists; pair++) {
        if (cuts)
            cut_list(job, lists[pair]);
        else
            add_run(job, lists[pair].first, lists[pair].count, 0);
    }
    KILN_TRY(kn_bytes_status(&job->runs));
    /* Runs that read the same kernel rows are then added at about the same time. */
    if (cuts && job->runs.data)
        qsort(job->runs.data, plan->whole.run_count, sizeof(svm_run), compare_runs);
    if (has_chunks)
        KILN_TRY(make_chunks(job));
    if (cuts)
        KILN_TRY(kn_svm_upload_bytes(job->device, &plan->merges, &job->merges));
    KILN_TRY(request_rows(job, &plan->whole, plan->whole.vector_count));
    return kn_svm_upload_bytes(job->device, &plan->runs, &job->runs);
}

kiln_status kn_runs_init(kn_runs *runs, const kn_svm_device *device, const kn_expansion *expansion,
                         uint32_t chunk_vectors)
{
    *runs = (kn_runs){.whole = {.vector_count = (uint32_t)expansion->vectors.rows}};
    planning job = {.plan = runs, .device = device, .expansion = expansion, .chunk_vectors = chunk_vectors};
    kiln_status status = make_plan(&job);
    free(job.runs.data);
    free(job.merges.data);
    return status;
}

void kn_runs_release(kn_runs *runs)
{
    for (size_t i = 0; i < runs->chunk_count; i++)
        kiln_buffer_destroy(&runs->chunks[i].requests);
    free(runs->chunks);
    kiln_buffer_destroy(&runs->whole.requests);
    kiln_buffer_destroy(&runs->merges);
    kiln_buffer_destroy(&runs->runs);
    *runs = (kn_runs){0};
}
