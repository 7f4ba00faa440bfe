/* Finding the fastest tile configuration for the matrix product in the SVM's kernels. Each one computes the same rows
 * of an RBF kernel matrix, as training and prediction would. */
#include "ops/common/tensor.h"
#include "ops/matmul/gemm_trial.h"
#include "svm/kernel/matrix.h"

typedef struct search {
    kn_gemm_trial trial;
    kn_svm_kernel kernel;
    float *values;
    kiln_svm_data data; /* The trial's rows come first, and then its columns. */
    uint32_t *order;
    kn_data_stats stats;
} search;

/* The state that a candidate's callbacks get. */
typedef struct candidate_state {
    const search *search;
    const kn_tile_config *config;
    kn_svm_device device;
    kn_transform transform;
    kn_points points;
    kn_kernel_matrix matrix;
    kn_row_store store; /* Its pool is the trial's. */
} candidate_state;

static kiln_status load_points(candidate_state *self)
{
    const search *job = self->search;
    uint32_t count = (uint32_t)job->data.rows;
    KILN_TRY(kn_transform_fit(&self->transform, &job->stats, &job->data, job->kernel, &self->device.kernels, job->order,
                              count));
    KILN_TRY(kn_points_load(&self->points, &self->device, &self->transform, &job->data, job->order, count));
    kn_transform_complete(&self->transform, self->points.greatest_norm, 1);
    return kn_points_compute_norms(&self->points, &self->device, self->transform.function, NULL);
}

static kiln_status request_rows(candidate_state *self)
{
    const kn_gemm_trial *trial = &self->search->trial;
    const svm_block block = {.first = (uint32_t)trial->size.rows,
                             .width = (uint32_t)trial->size.columns,
                             .pitch = (uint32_t)trial->pitch,
                             .request_count = (uint32_t)trial->size.rows};
    kn_kernel_matrix *matrix = &self->matrix;
    *matrix = (kn_kernel_matrix){&self->device, &self->points, &self->points, .function = self->transform.function};
    self->store.pool = trial->out;
    KILN_TRY(kn_row_store_request_first(&self->store, &self->device, block.request_count));
    KILN_TRY(kn_kernel_matrix_reserve_scratch(matrix, 1));
    kn_kernel_matrix_plan_block(matrix, 0, block.width);
    return kn_kernel_matrix_commit_plan(matrix, &block, 1, block.request_count, 0);
}

static kiln_status prepare_config(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    candidate_state *self = user;
    *workspace_bytes = 0;
    KILN_TRY(kn_svm_device_init(&self->device, queue, KILN_SVM_PRECISION_AUTO, self->config));
    KILN_TRY(load_points(self));
    return request_rows(self);
}

static kiln_status refuse_clblast(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    (void)user;
    (void)queue;
    *workspace_bytes = 0;
    return KN_FAIL(KILN_ERR_UNSUPPORTED,
                   "the device picks the rows, and how many, without a read back, and CLBlast needs both on the host; "
                   "nor would it sum in the order that makes a point's distance from itself exactly 0");
}

static kiln_status run(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    (void)queue;
    (void)workspace;
    const candidate_state *self = user;
    return kn_kernel_matrix_compute_rows(&self->matrix, &self->store);
}

static kiln_status check(void *user, kiln_queue *queue, double *error)
{
    const candidate_state *self = user;
    return kn_gemm_trial_check(&self->search->trial, queue, error);
}

static void release(void *user)
{
    candidate_state *self = user;
    kiln_buffer_destroy(&self->store.requests);
    kn_kernel_matrix_release(&self->matrix);
    kn_points_release(&self->points);
    kn_transform_release(&self->transform);
    kn_svm_device_release(&self->device);
}

static kiln_status try_candidates(kiln_queue *queue, kiln_findings **findings, const search *job,
                                  const kiln_find_params *params)
{
    candidate_state states[KN_GEMM_MAX_CANDIDATES];
    kn_gemm_candidates candidates;
    kn_gemm_trial_candidates(&candidates, &job->trial, &kn_svm_products);
    for (size_t i = 0; i < candidates.count; i++) {
        const kn_tile_config *config = candidates.tiles[i];
        kiln_candidate *candidate = &candidates.at[i];
        states[i] = (candidate_state){.search = job, .config = config};
        candidate->user = &states[i];
        candidate->prepare = config ? prepare_config : refuse_clblast;
        candidate->run = run;
        candidate->check = check;
        candidate->release = release;
    }
    const kiln_find_key key = kn_gemm_key(&kn_svm_products);
    return kiln_find(queue, findings, &key, candidates.at, candidates.count, params);
}

static kiln_status set_up(search *job, kiln_context *context, kn_gemm_size size)
{
    uint64_t count = size.rows + size.columns;
    KILN_TRY(KN_NEW(job->values, count * size.depth));
    KILN_TRY(KN_NEW(job->order, count));
    for (uint64_t point = 0; point < count; point++) {
        job->order[point] = (uint32_t)point;
        for (uint64_t k = 0; k < size.depth; k++)
            job->values[point * size.depth + k] =
                point < size.rows ? kn_trial_left(point, k) : kn_trial_right(point - size.rows, k);
    }
    job->data = kiln_svm_dense(KILN_F32, job->values, count, size.depth);
    job->kernel = (kn_svm_kernel){.kind = KILN_SVM_RBF, .gamma = 1 / (double)size.depth};
    KILN_TRY(kn_data_stats_init(&job->stats, &job->data, job->kernel.kind, 1));
    /* No family's panels are wider than this. */
    uint64_t pitch = kn_round_up(size.columns, GEMM_CPU_PANEL(UINT64_C(16)));
    return kn_gemm_trial_init(&job->trial, context, size, pitch, job->kernel.gamma);
}

kiln_status kn_svm_find(kiln_queue *queue, kiln_findings **findings, kn_gemm_size size, const kiln_find_params *params)
{
    KN_REQUIRE("svm find", findings);
    *findings = NULL;
    KILN_TRY(kn_check_queue("svm find", queue));
    search job = {0};
    kiln_status status = set_up(&job, kiln_queue_context(queue), size);
    if (status == KILN_OK)
        status = try_candidates(queue, findings, &job, params);
    kn_gemm_trial_release(&job.trial);
    kn_data_stats_release(&job.stats);
    free(job.order);
    free(job.values);
    return status;
}

kiln_status kiln_svm_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_params *params)
{
    return kn_svm_find(queue, findings, kn_svm_products.example, params);
}
