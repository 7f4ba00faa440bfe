/* Finds the fastest tile configuration for a class of matrix products. */
#include "ops/matmul/matmul.h"

#include "base/memory.h"
#include "ops/common/tensor.h"
#include "ops/matmul/gemm_trial.h"
#include "ops/matmul/gpu.h"

#include <inttypes.h>

typedef struct search {
    kn_gemm_trial trial;
    kiln_tensor out;
    kiln_tensor a;
    kiln_tensor b;
} search;

/* A candidate's callbacks get this as their user pointer. */
typedef struct candidate_state {
    const search *search;
    const kn_tile_config *tile;
    kn_clblast_matmul product; /* Only CLBlast's candidate uses this. */
} candidate_state;

static kiln_status prepare_tiled(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    const candidate_state *self = user;
    *workspace_bytes = 0; /* The product borrows scratch memory, which the finder counts. */
    const search *job = self->search;
    if (kiln_context_hints(kiln_queue_context(queue))->family == KILN_FAMILY_GPU)
        return kn_gpu_product_plan(&(kn_gpu_product){0}, queue, &job->out, &job->a, &job->b, self->tile);
    return kn_gemm_kernels_get(&(kn_kernels){0}, queue, job->trial.size, 1, self->tile);
}

static kiln_status run_tiled(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    (void)workspace;
    const candidate_state *self = user;
    return kn_matmul(queue, &self->search->out, &self->search->a, &self->search->b, NULL, self->tile);
}

static kiln_status prepare_clblast(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    candidate_state *self = user;
    const search *job = self->search;
    KILN_TRY(kn_clblast_matmul_of(&self->product, queue, &job->out, &job->a, &job->b,
                                  &(kiln_matmul_params)KILN_MATMUL_PARAMS_INIT));
    *workspace_bytes = self->product.workspace_bytes;
    return KILN_OK;
}

static kiln_status run_clblast(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    const candidate_state *self = user;
    return kn_clblast_gemm(queue, &self->product.call, workspace);
}

static kiln_status check(void *user, kiln_queue *queue, double *error)
{
    const candidate_state *self = user;
    return kn_gemm_trial_check(&self->search->trial, queue, error);
}

static kiln_status try_candidates(kiln_queue *queue, kiln_findings **findings, const search *job,
                                  const kiln_find_params *params)
{
    const kn_gemm_class *products = kn_gemm_class_of(job->trial.size);
    candidate_state states[KN_GEMM_MAX_CANDIDATES];
    kn_gemm_candidates candidates;
    kn_gemm_trial_candidates(&candidates, &job->trial, products);
    for (size_t i = 0; i < candidates.count; i++) {
        const kn_tile_config *tile = candidates.tiles[i];
        kiln_candidate *candidate = &candidates.at[i];
        states[i] = (candidate_state){.search = job, .tile = tile};
        candidate->user = &states[i];
        candidate->uses_clblast = !tile;
        candidate->prepare = tile ? prepare_tiled : prepare_clblast;
        candidate->run = tile ? run_tiled : run_clblast;
        candidate->check = check;
    }
    const kiln_find_key key = kn_gemm_key(products);
    return kiln_find(queue, findings, &key, candidates.at, candidates.count, params);
}

/* Gives a described operand its buffer. */
static kiln_status make_operand(kiln_tensor *operand, kiln_context *context, bool is_left)
{
    const int64_t shape[] = {operand->shape[0], operand->shape[1]};
    float *values = NULL;
    KILN_TRY(KN_NEW(values, kn_element_count(operand)));
    for (uint64_t row = 0, at = 0; row < (uint64_t)shape[0]; row++)
        for (uint64_t column = 0; column < (uint64_t)shape[1]; column++)
            values[at++] = is_left ? kn_trial_left(row, column) : kn_trial_right(column, row);
    kiln_status status = kiln_tensor_create(context, operand, KILN_F32, 2, shape, values);
    free(values);
    return status;
}

static kiln_status set_up(search *job, kiln_context *context, int64_t m, int64_t k, int64_t n)
{
    job->a = kiln_tensor_dense(NULL, KILN_F32, 2, (int64_t[]){m, k});
    job->b = kiln_tensor_dense(NULL, KILN_F32, 2, (int64_t[]){k, n});
    KILN_TRY(kiln_matmul_check(kiln_context_device(context), &job->out, &job->a, &job->b, NULL));
    KILN_TRY(make_operand(&job->a, context, true));
    KILN_TRY(make_operand(&job->b, context, false));
    const kn_gemm_size size = {(uint64_t)m, (uint64_t)n, (uint64_t)k};
    KILN_TRY(kn_gemm_trial_init(&job->trial, context, size, size.columns, 0));
    job->out.buffer = job->trial.out;
    return KILN_OK;
}

kiln_status kiln_matmul_find(kiln_queue *queue, kiln_findings **findings, int64_t m, int64_t k, int64_t n,
                             const kiln_find_params *params)
{
    KN_REQUIRE("matmul find", findings);
    *findings = NULL;
    KILN_TRY(kn_check_queue("matmul find", queue));
    if (m < 1 || k < 1 || n < 1)
        return KN_INVALID("matmul find: m, k and n are %" PRId64 ", %" PRId64 " and %" PRId64 "; each must be positive",
                          m, k, n);
    search job = {0};
    kiln_status status = set_up(&job, kiln_queue_context(queue), m, k, n);
    if (status == KILN_OK)
        status = try_candidates(queue, findings, &job, params);
    kiln_tensor_destroy(&job.a);
    kiln_tensor_destroy(&job.b);
    kn_gemm_trial_release(&job.trial);
    return status;
}
