#include "workloads.h"

#include "rig.h"

#define WORDS(bytes) ((size_t)(bytes) / sizeof(uint32_t))

enum {
    SIDE = 96,
    CELLS = SIDE * SIDE,
    SVM_ROWS = 240,
    SVM_FEATURES = 8,
    SVM_PAIRS = 3
};

static kiln_status expect(bool is_right, const char *what)
{
    return is_right ? KILN_OK : KN_FAIL(KILN_ERR_MISMATCH, "%s gave KILN_OK and a wrong output", what);
}

/* Words go to one buffer or image, are copied to another, and come back. */
typedef struct trip {
    kiln_queue *queue;
    size_t bytes;
    uint32_t *sent;
    uint32_t *received;
    kiln_buffer *buffers[2];
    kiln_image *image;
    kiln_fence *fence;
} trip;

static kiln_status copy_across(const trip *job)
{
    return kiln_copy(job->queue, job->buffers[1], 0, job->buffers[0], 0, job->bytes);
}

static kiln_status by_waiting(trip *job)
{
    KILN_TRY(kiln_write(job->queue, job->buffers[0], 0, job->sent, job->bytes));
    KILN_TRY(copy_across(job));
    return kiln_read(job->queue, job->received, job->buffers[1], 0, job->bytes);
}

static kiln_status by_fence(trip *job)
{
    kiln_wait_params params = KILN_WAIT_PARAMS_INIT;
    params.sleep = *job->sent & 1;
    KILN_TRY(kiln_write_async(job->queue, job->buffers[0], 0, job->sent, job->bytes));
    KILN_TRY(copy_across(job));
    KILN_TRY(kiln_read_async(job->queue, job->received, job->buffers[1], 0, job->bytes));
    KILN_TRY(kiln_fence_create(job->queue, &job->fence));
    return kiln_fence_wait(job->fence, &params);
}

static kiln_status by_mapping(trip *job)
{
    void *mapped = NULL;
    KILN_TRY(kiln_map(job->queue, &mapped, job->buffers[0], 0, job->bytes, KILN_ACCESS_OVERWRITE));
    memcpy(mapped, job->sent, job->bytes);
    KILN_TRY(kiln_unmap(job->queue, &mapped, job->buffers[0]));
    KILN_TRY(copy_across(job));
    KILN_TRY(kiln_map(job->queue, &mapped, job->buffers[1], 0, job->bytes, KILN_ACCESS_READ));
    memcpy(job->received, mapped, job->bytes);
    KILN_TRY(expect(memcmp(job->sent, job->received, job->bytes) == 0, "a map"));
    return kiln_unmap(job->queue, &mapped, job->buffers[1]);
}

static kiln_status by_image(trip *job)
{
    const size_t row_bytes = 4096;
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
    KILN_TRY(kiln_image_create_2d(kiln_queue_context(job->queue), &job->image, format, WORDS(row_bytes),
                                  job->bytes / row_bytes, NULL));
    KILN_TRY(kiln_image_write(job->queue, job->image, NULL, job->sent, row_bytes, 0));
    return kiln_image_read(job->queue, job->received, job->image, NULL, row_bytes, 0);
}

static kiln_status travel(kiln_queue *queue, uint32_t salt, size_t bytes, kiln_status (*way)(trip *))
{
    trip job = {.queue = queue, .bytes = bytes, .sent = test_alloc(bytes, 1), .received = test_alloc(bytes, 1)};
    for (uint32_t i = 0; i < WORDS(bytes); i++)
        job.sent[i] = salt + 2654435761u * i;
    kiln_status status = KILN_OK;
    for (int i = 0; i < 2 && status == KILN_OK; i++)
        status = kiln_buffer_create(kiln_queue_context(queue), &job.buffers[i], bytes, NULL);
    if (status == KILN_OK)
        status = way(&job);
    if (status == KILN_OK)
        status = expect(memcmp(job.sent, job.received, bytes) == 0, "a transfer");
    /* The host's memory is free only after a wait, even one that fails. */
    KN_KEEPING_MESSAGE(kiln_finish(queue));
    kiln_fence_destroy(&job.fence);
    kiln_image_destroy(&job.image);
    kiln_buffer_destroy(&job.buffers[0]);
    kiln_buffer_destroy(&job.buffers[1]);
    free(job.sent);
    free(job.received);
    return status;
}

static kiln_status run_small_transfers(kiln_queue *queue, uint32_t salt)
{
    KILN_TRY(travel(queue, salt, 4, by_waiting));
    return travel(queue, salt, 40004, by_waiting);
}

static kiln_status run_large_transfers(kiln_queue *queue, uint32_t salt)
{
    return travel(queue, salt, (3 << 20) + 4, by_waiting);
}

/* The first goes through a shared block, and the second through a thread. */
static kiln_status run_async_transfers(kiln_queue *queue, uint32_t salt)
{
    KILN_TRY(travel(queue, salt, 70004, by_fence));
    return travel(queue, salt, (2 << 20) + 4, by_fence);
}

static kiln_status run_maps(kiln_queue *queue, uint32_t salt)
{
    KILN_TRY(travel(queue, salt, 10004, by_mapping));
    return travel(queue, salt, 500004, by_mapping);
}

/* The image goes in several pieces. */
static kiln_status run_images(kiln_queue *queue, uint32_t salt)
{
    return kiln_context_device(kiln_queue_context(queue))->has_images ? travel(queue, salt, 5 << 19, by_image)
                                                                      : run_maps(queue, salt);
}

/* Computes (a + a) times the identity matrix, which is exact. */
static kiln_status double_and_multiply(kiln_queue *queue, kiln_tensor tensors[4], float *values, uint32_t salt)
{
    float *identity = values + CELLS;
    for (uint32_t i = 0; i < CELLS; i++) {
        values[i] = (float)((salt + i) % 1000);
        identity[i] = i % (SIDE + 1) == 0 ? 1.0F : 0.0F;
    }
    const float *contents[] = {values, identity, NULL, NULL};
    for (int i = 0; i < 4; i++)
        KILN_TRY(kiln_tensor_create(kiln_queue_context(queue), &tensors[i], KILN_F32, 2, (int64_t[]){SIDE, SIDE},
                                    contents[i]));
    for (int i = 0; i < 20; i++)
        KILN_TRY(kiln_elementwise(queue, &tensors[2], &tensors[0], &tensors[0], KILN_OP_ADD));
    KILN_TRY(kiln_matmul(queue, &tensors[3], &tensors[2], &tensors[1], NULL));
    KILN_TRY(kiln_tensor_read(queue, identity, &tensors[3], CELLS * sizeof *values));
    for (size_t i = 0; i < CELLS; i++)
        KILN_TRY(expect(identity[i] == 2 * values[i], "an op"));
    return KILN_OK;
}

static kiln_status run_ops(kiln_queue *queue, uint32_t salt)
{
    kiln_tensor tensors[4] = {0};
    float *values = test_alloc(2, CELLS * sizeof *values);
    kiln_status status = double_and_multiply(queue, tensors, values, salt);
    for (size_t i = 0; i < KN_COUNT_OF(tensors); i++)
        kiln_tensor_destroy(&tensors[i]);
    free(values);
    return status;
}

/* Each salt has a text of its own for Kiln's cache, and PoCL's knows them all as one. */
static kiln_status run_builds(kiln_queue *queue, uint32_t salt)
{
    char text[128];
    snprintf(text, sizeof text, "kernel void built(global int *out, int a) { *out = a; } /* %u */\n", (unsigned)salt);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-w";
    kiln_program *program = NULL;
    KILN_TRY(
        kiln_program_get(kiln_queue_context(queue), &program, &(kiln_source){"built.cl", text, strlen(text)}, &params));
    const kiln_kernel_info *info = kiln_kernel_describe(kiln_program_kernel_at(program, 0));
    bool is_right = info && strcmp(info->name, "built") == 0 && info->parameter_count == 2 &&
                    strcmp(info->parameters[1].type, "int") == 0;
    kiln_program_release(&program);
    return expect(is_right, "a build");
}

typedef struct predictions {
    double labels[SVM_ROWS];
    double decisions[SVM_ROWS * SVM_PAIRS];
} predictions;

static predictions undisturbed;

static kiln_status train_and_predict(kiln_queue *queue, predictions *got)
{
    float values[SVM_ROWS * SVM_FEATURES];
    double labels[SVM_ROWS];
    rng random = {1};
    for (size_t i = 0; i < KN_COUNT_OF(values); i++) {
        size_t row = i / SVM_FEATURES;
        labels[row] = (double)(row % 3);
        values[i] = (float)rng_uniform(&random, 0, 3 + labels[row]);
    }
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, SVM_ROWS, SVM_FEATURES);
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    kiln_status status = kiln_svm_train(queue, &model, &data, labels, NULL);
    if (status == KILN_OK)
        status = kiln_svm_predictor_create(queue, &predictor, model, NULL);
    if (status == KILN_OK)
        status = kiln_svm_predict(predictor, got->labels, got->decisions, &data);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    return status;
}

static kiln_status run_svm(kiln_queue *queue, uint32_t salt)
{
    (void)salt;
    predictions got = {0};
    KILN_TRY(train_and_predict(queue, &got));
    for (size_t i = 0; i < KN_COUNT_OF(got.decisions); i++)
        KILN_TRY(expect(got.decisions[i] == undisturbed.decisions[i] &&
                            got.labels[i / SVM_PAIRS] == undisturbed.labels[i / SVM_PAIRS],
                        "the SVM"));
    return KILN_OK;
}

kiln_status run_round(workload work, kiln_queue *queue, uint32_t salt)
{
    static kiln_status (*const rounds[])(kiln_queue *, uint32_t) = {[SMALL_TRANSFERS] = run_small_transfers,
                                                                    [LARGE_TRANSFERS] = run_large_transfers,
                                                                    [ASYNC_TRANSFERS] = run_async_transfers,
                                                                    [MAPS] = run_maps,
                                                                    [IMAGES] = run_images,
                                                                    [OPS] = run_ops,
                                                                    [BUILDS] = run_builds,
                                                                    [SVM] = run_svm};
    return rounds[work](queue, salt);
}

void prepare_workloads(void)
{
    kiln_context *context = open_isolated(NULL);
    kiln_queue *queue = kiln_default_queue(context);
    assert_ok(train_and_predict(queue, &undisturbed));
    assert_ok(run_ops(queue, 0));
    assert_ok(kiln_context_flush_cache(context));
    close_and_wait_for_helpers(&context);
    use_own_pocl_cache();
}
