/* The application, against a driver's process that lies. The input is a byte that picks the work, and then the lies. */
#include "lying_child.h"

#include "runtime/launch/launch.h"
#include "runtime/open/device_list.h"
#include "runtime/open/lifecycle.h"

#include <kiln/kiln.h>

enum {
    ROWS = 12,
    FEATURES = 2,
    LARGE_BYTES = 2 << 20
};

static char host[LARGE_BYTES];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
kiln_status __wrap_kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name);
kiln_status __real_kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count);
kiln_status __wrap_kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count);

/* The child compiles nothing, so its one kernel stands for any, and takes the first of the arguments. */
kiln_status __wrap_kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name)
{
    *kernel = kiln_program_kernel_at(program, 0);
    return *kernel ? KILN_OK : KN_INVALID("there is no kernel %s", name);
}

kiln_status __wrap_kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count)
{
    return __real_kn_args_check(kernel, args, KN_MIN(count, 1));
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Closing the context frees what these leave. */

static kiln_status move_bytes(kiln_context *context, kiln_queue *queue, size_t bytes)
{
    kiln_buffer *buffer = NULL;
    kiln_buffer *view = NULL;
    void *mapped = NULL;
    KILN_TRY(kiln_buffer_create(context, &buffer, bytes, NULL));
    KILN_TRY(kiln_write_async(queue, buffer, 0, host, bytes));
    KILN_TRY(kiln_buffer_create_view(buffer, &view, 128, bytes - 128));
    KILN_TRY(kiln_fill(queue, view, 0, 64, "k", 1));
    KILN_TRY(kiln_copy(queue, buffer, 0, view, 0, 64));
    KILN_TRY(kiln_map(queue, &mapped, view, 0, bytes - 128, KILN_ACCESS_READ_WRITE));
    memset(mapped, 1, bytes - 128);
    KILN_TRY(kiln_unmap(queue, &mapped, view));
    kiln_buffer_destroy(&view);
    KILN_TRY(kiln_read_async(queue, host, buffer, 0, bytes));
    return kiln_read(queue, host, buffer, 0, bytes);
}

static kiln_status use_buffers(kiln_context *context, kiln_queue *queue)
{
    kiln_queue *timed = NULL;
    kiln_fence *fences[2];
    KILN_TRY(kiln_queue_create_timed(context, &timed));
    KILN_TRY(kiln_fence_create(timed, &fences[0]));
    KILN_TRY(move_bytes(context, timed, 1000));
    KILN_TRY(kiln_fence_create(timed, &fences[1]));
    KILN_TRY(kiln_queue_await(queue, fences[1]));
    KILN_TRY(move_bytes(context, queue, 140000));
    return kiln_fence_elapsed(&(double){0}, fences[0], fences[1]);
}

/* The child ends a gate's command before the gate has been opened, so this work always meets a lie. */
static kiln_status transfer_in_background(kiln_context *context, kiln_queue *queue)
{
    kiln_buffer *buffer = NULL;
    KILN_TRY(kiln_buffer_create(context, &buffer, LARGE_BYTES, NULL));
    kiln_read_async(queue, host, buffer, 0, LARGE_BYTES);
    kiln_buffer_destroy(&buffer);
    kiln_finish(queue);
    return KILN_OK;
}

static kiln_status use_images(kiln_context *context, kiln_queue *queue)
{
    kiln_tile_params params = KILN_TILE_PARAMS_INIT;
    params.storage = KILN_TILES_IN_IMAGES;
    params.halo = 2;
    kiln_image_format formats[2];
    kiln_image *image = NULL;
    kiln_mapping mapping;
    KILN_TRY(kiln_tile_plan_init(context, &(kiln_tile_plan){0}, 5000, 3000, 4, &params));
    KILN_TRY(kiln_image_formats(context, formats, KN_COUNT_OF(formats), &(size_t){0}, 2, KILN_ACCESS_READ));
    KILN_TRY(kiln_sampler_create(context, &(kiln_sampler *){NULL}, NULL));
    KILN_TRY(
        kiln_image_create_2d(context, &image, (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_U8}, 9, 7, NULL));
    KILN_TRY(kiln_image_write(queue, image, NULL, host, 64, 0));
    KILN_TRY(kiln_image_map(queue, &mapping, image, NULL, KILN_ACCESS_READ_WRITE));
    memset(mapping.pixels, 1, 7 * mapping.row_pitch);
    KILN_TRY(kiln_image_unmap(queue, &mapping, image));
    return kiln_image_read(queue, host, image, NULL, 64, 0);
}

static kiln_status use_a_kernel(kiln_context *context, kiln_queue *queue)
{
    static const char text[] = "kernel void only(global int *out) {}\n";
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *buffer = NULL;
    KILN_TRY(kiln_program_get(context, &program, &(kiln_source){"only.cl", text, sizeof text - 1}, NULL));
    KILN_TRY(kiln_program_log(program, &(const char *){NULL}));
    KILN_TRY(kiln_program_kernel(program, &kernel, "only"));
    KILN_TRY(kiln_buffer_create(context, &buffer, 4, NULL));
    for (uint64_t rows = 1; rows < 4; rows++)
        KILN_TRY(kiln_launch(queue, kernel, kiln_range_2d(1999, 77 * rows), (kiln_arg[]){kiln_arg_buffer(buffer)}, 1));
    return kiln_finish(queue);
}

static kiln_status use_ops(kiln_context *context, kiln_queue *queue)
{
    kiln_tensor square[2];
    kiln_tensor total;
    for (int i = 0; i < 2; i++)
        KILN_TRY(kiln_tensor_create(context, &square[i], KILN_F32, 2, (int64_t[]){150, 150}, NULL));
    KILN_TRY(kiln_tensor_create(context, &total, KILN_F32, 0, NULL, NULL));
    KILN_TRY(kiln_softmax(queue, &square[0], &square[1], 0, 0));
    KILN_TRY(kiln_matmul(queue, &square[0], &square[1], &square[1], NULL));
    KILN_TRY(kiln_reduce(queue, &total, &square[0], KILN_REDUCE_SUM, NULL));
    return kiln_tensor_read(queue, host, &total, sizeof(float));
}

static kiln_status record(kiln_context *context, kiln_queue *queue)
{
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    params.outputs = 0;
    kiln_recorder *recorder = NULL;
    kiln_tensor weights;
    KILN_TRY(kiln_tensor_create(context, &weights, KILN_F32, 1, (int64_t[]){500000}, NULL));
    KILN_TRY(kiln_recorder_create(queue, &recorder, NULL, &params));
    kiln_status status = kiln_recorder_watch(recorder, "weights", KILN_ROLE_PARAMETERS, &weights);
    if (status == KILN_OK)
        status = kiln_recorder_report(recorder, 0, &(kiln_report)KILN_REPORT_INIT);
    if (status == KILN_OK)
        status = kiln_recorder_flush(recorder);
    kiln_recorder_destroy(&recorder);
    return status;
}

static kiln_status train_and_predict(kiln_queue *queue, kiln_svm_type type)
{
    float values[ROWS * FEATURES];
    double labels[ROWS];
    double decisions[ROWS * 3];
    for (size_t i = 0; i < KN_COUNT_OF(values); i++) {
        values[i] = (float)(i * i % 23);
        labels[i / FEATURES] = (double)(i / FEATURES % 3 + 1);
    }
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, ROWS, FEATURES);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = type;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    kiln_status status = kiln_svm_train(queue, &model, &data, labels, &params);
    if (status == KILN_OK)
        status = kiln_svm_predictor_create(queue, &predictor, model, NULL);
    if (status == KILN_OK)
        status = kiln_svm_predict(predictor, labels, decisions, &data);
    for (size_t row = 0; row < ROWS && status == KILN_OK && type == KILN_SVM_C_SVC; row++)
        expect(labels[row] >= 1 && labels[row] <= 3);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    return status;
}

static kiln_status classify(kiln_context *context, kiln_queue *queue)
{
    (void)context;
    return train_and_predict(queue, KILN_SVM_C_SVC);
}

static kiln_status regress(kiln_context *context, kiln_queue *queue)
{
    (void)context;
    return train_and_predict(queue, KILN_SVM_EPSILON_SVR);
}

static kiln_status (*const works[])(kiln_context *, kiln_queue *) = {
    use_buffers, transfer_in_background, use_images, use_a_kernel, use_ops, record, classify, regress};

/* A bare context uses no helper and no file. */
static kiln_status open_and_work(kiln_context **context, kiln_device_list *list, kn_proxy *proxy, size_t work)
{
    KILN_TRY(kn_device_list_add_driver(list, proxy, "", (kn_span){0}, &(kiln_open_params)KILN_OPEN_PARAMS_INIT));
    KILN_TRY(kn_require_a_device(list));
    KILN_TRY(kn_context_open_bare(context, &list->devices[0], NULL));
    return works[work](*context, kiln_default_queue(*context));
}

static bool run_driver(kn_bytes *input)
{
    if (input->size == 0)
        return false;
    lying_child_begin((const void *)(input->data + 1), (input->size - 1) / sizeof(lie));
    kn_proxy *proxy = NULL;
    kiln_device_list *list = NULL;
    kiln_context *context = NULL;
    expect(KN_NEW(list, 1) == KILN_OK);
    expect(kn_proxy_start(&proxy, &(kn_isolation){.probe_seconds = 60, .build_seconds = 60}) == KILN_OK);
    kiln_status status = open_and_work(&context, list, proxy, (unsigned char)input->data[0] % KN_COUNT_OF(works));
    expect(status == KILN_OK || child_has_lied());
    kiln_close(&context);
    kiln_device_list_destroy(&list);
    kn_proxy_destroy(proxy);
    return true;
}

/* Each work has a seed with no lie, one in which the SVM never ends, and some with lies along the way. */
static void make_driver_seed(kn_bytes *seed, size_t index)
{
    size_t round = index / KN_COUNT_OF(works);
    if (round >= 8)
        return;
    size_t passed = round > 1 ? 9 * index : 0;
    const lie lies[] = {{{(uint8_t)passed, (uint8_t)(passed >> 8)}, 0, {round > 1 ? (uint8_t)index : 0}},
                        {{99}, 0, {16}}};
    kn_bytes_append(seed, &(char){(char)index}, 1);
    kn_bytes_append(seed, lies, KN_MIN(round, KN_COUNT_OF(lies)) * sizeof *lies);
}

const fuzz_target fuzz_driver = {"driver", run_driver, make_driver_seed};
