#include "runtime/faults_runs.h"

#include "support/fake.h"
#include "support/planted.h"
#include "support/programs.h"
#include "support/samples.h"

#include "runtime/proxy/proxy.h"

#include <kiln/interop.h>

static void ignore_notice(void *user, kiln_status status)
{
    (void)user;
    (void)status;
}

kiln_status use_the_runtime(kiln_context *opened)
{
    kiln_queue *own = NULL;
    kiln_buffer *buffer = NULL;
    kiln_fence *fence = NULL;
    void *mapped = NULL;
    int32_t answer = 0;
    char text[] = "abcd";
    KILN_TRY(kiln_queue_create(opened, &own));
    KILN_TRY(ask(own, &answer, answer_text, NULL));
    assert_int_equal(answer, 42);
    KILN_TRY(kiln_buffer_create(opened, &buffer, 4, NULL));
    KILN_TRY(kiln_fill(own, buffer, 0, 4, "x", 1));
    KILN_TRY(kiln_write_async(own, buffer, 0, "12", 2));
    KILN_TRY(kiln_copy(own, buffer, 3, buffer, 0, 1));
    KILN_TRY(kiln_fence_create(own, &fence));
    KILN_TRY(kiln_finish(own));
    KILN_TRY(kiln_fence_wait(fence, NULL));
    KILN_TRY(kiln_map(own, &mapped, buffer, 0, 4, KILN_ACCESS_READ));
    memcpy(text, mapped, 4);
    assert_string_equal(text, "12x1");
    KILN_TRY(kiln_unmap(own, &mapped, buffer));
    KILN_TRY(kiln_queue_await(kiln_default_queue(opened), fence));
    const kiln_rows rows = {.row_bytes = 1, .count = 2, .buffer_pitch = 2, .host_pitch = 1};
    KILN_TRY(kiln_write_2d(own, buffer, "yz", rows));
    KILN_TRY(kiln_read_2d(kiln_default_queue(opened), text, buffer, rows));
    assert_string_equal(text, "yzx1");
    KILN_TRY(kiln_read_async(own, text, buffer, 0, 4));
    KILN_TRY(kiln_finish(own));
    assert_string_equal(text, "y2z1");
    return kiln_fence_notify(fence, ignore_notice, NULL);
}

static const kiln_image_format rgba = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};

/* What a run has made in a context that outlives it. */
typedef struct owned {
    kiln_sampler *sampler;
    kiln_buffer *buffer;
    kiln_image *given;
    kiln_image *image;
    kiln_image *line;
} owned;

static void destroy_owned(owned *made)
{
    kiln_sampler_destroy(&made->sampler);
    kiln_buffer_destroy(&made->buffer);
    kiln_image_destroy(&made->given);
    kiln_image_destroy(&made->image);
    kiln_image_destroy(&made->line);
}

/* The program is built in the background, and the type of its last argument has to be measured. */
static kiln_status get_brighten(kiln_context *opened, kiln_kernel **kernel)
{
    kiln_source source =
        source_of("typedef __typeof__(1.0f) gain;\n"
                  "kernel void brighten(write_only image2d_t to, read_only image2d_t from, sampler_t s, gain g)\n"
                  "{ write_imagef(to, (int2)0, g * read_imagef(from, s, (int2)0)); }\n");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = true;
    kiln_program *program = NULL;
    kiln_status status;
    while ((status = kiln_program_get(opened, &program, &source, &params)) == KILN_ERR_NOT_READY)
        KILN_TRY(kiln_context_wait_builds(opened, NULL));
    return status == KILN_OK ? kiln_program_kernel(program, kernel, "brighten") : status;
}

/* The pixel goes to an odd offset and on to an even one, so that every kind of copy is made, with and without scratch.
 */
static kiln_status use_fills_and_copies(kiln_queue *own, owned *made, float red)
{
    static float pixel[4]; /* This outlives the call, since a transfer may still run after a failure. */
    const kiln_box box = {4, 2, 2, .to = {32, 4, 8}, .from = {1, 4, 8}};
    KILN_TRY(kiln_image_create_1d(kiln_queue_context(own), &made->line, rgba, 1, NULL));
    KILN_TRY(kiln_buffer_create(kiln_queue_context(own), &made->buffer, 48, NULL));
    KILN_TRY(kiln_image_fill(own, made->line, NULL, (double[]){(double)red, 0, 0, 0}));
    KILN_TRY(kiln_image_copy_to_buffer(own, made->buffer, &(kiln_box_layout){1, 16, 0}, made->line, NULL));
    KILN_TRY(kiln_copy_box(own, made->buffer, made->buffer, box));
    KILN_TRY(kiln_image_copy_from_buffer(own, made->line, NULL, made->buffer, &(kiln_box_layout){32, 16, 0}));
    KILN_TRY(kiln_image_read_async(own, pixel, made->line, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_write_box_async(own, made->buffer, pixel, kiln_box_packed(4, 2, 2)));
    KILN_TRY(kiln_image_write_async(own, made->line, NULL, pixel, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_read_box_async(own, &pixel[1], made->buffer, kiln_box_packed(4, 1, 1)));
    KILN_TRY(kiln_finish(own));
    assert_true(pixel[0] == red && pixel[1] == red);
    return KILN_OK;
}

static kiln_status use_images(kiln_queue *own, owned *made)
{
    static float runs; /* This changes with each run, so that what an earlier one left in memory is wrong. */
    kiln_context *opened = kiln_queue_context(own);
    kiln_kernel *kernel = NULL;
    kiln_mapping mapping;
    float pixel[4] = {++runs};
    KILN_TRY(get_brighten(opened, &kernel));
    KILN_TRY(kiln_image_create_2d(opened, &made->image, rgba, 1, 1, NULL));
    KILN_TRY(kiln_sampler_create(opened, &made->sampler, NULL));
    KILN_TRY(kiln_image_write(own, made->given, NULL, pixel, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    const kiln_arg args[] = {kiln_arg_image(made->image), kiln_arg_image(made->given), kiln_arg_sampler(made->sampler),
                             kiln_arg_f32(-2)};
    KILN_TRY(kiln_launch(own, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)));
    KILN_TRY(kiln_image_copy(own, made->given, NULL, made->image, NULL));
    KILN_TRY(kiln_image_map(own, &mapping, made->image, NULL, KILN_ACCESS_READ));
    assert_true(*(const float *)mapping.pixels == -2 * runs);
    KILN_TRY(kiln_image_unmap(own, &mapping, made->image));
    KILN_TRY(kiln_image_read(own, pixel, made->given, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    assert_true(pixel[0] == -2 * runs);
    return use_fills_and_copies(own, made, runs);
}

/* The objects that are adopted are those of the test's context. */
static kiln_buffer *lent_buffer;
static kiln_image *lent_image;

void make_objects_to_lend(void)
{
    assert_ok(kiln_buffer_create(context, &lent_buffer, sizeof(int32_t), NULL));
    assert_ok(kiln_image_create_2d(context, &lent_image, rgba, 1, 1, NULL));
}

static kiln_status use_adopted(kiln_context *adopted)
{
    static int32_t runs;
    kiln_queue *own = NULL;
    kiln_buffer *buffer = NULL;
    owned made = {0};
    int32_t value = ++runs;
    KILN_TRY(kiln_adopt_queue(adopted, &own, kiln_cl_queue(queue)));
    KILN_TRY(kiln_adopt_buffer(adopted, &buffer, kiln_cl_buffer(lent_buffer)));
    KILN_TRY(kiln_adopt_image(adopted, &made.given, kiln_cl_image(lent_image)));
    KILN_TRY(kiln_fill(own, buffer, 0, sizeof value, &value, sizeof value));
    value = 0;
    KILN_TRY(kiln_read(own, &value, buffer, 0, sizeof value));
    assert_int_equal(value, runs);
    return use_images(own, &made);
}

kiln_status a_run_of_adopted_images(void)
{
    kiln_context *adopted = NULL;
    kiln_status status = kiln_adopt_context(&adopted, kiln_cl_context(context), kiln_cl_device(context), NULL);
    if (status == KILN_OK)
        status = use_adopted(adopted);
    kiln_close(&adopted);
    return status;
}

kiln_status a_run_of_images(void)
{
    kiln_queue *own = NULL;
    owned made = {0};
    kiln_status status = kiln_queue_create(context, &own);
    if (status == KILN_OK)
        status = kiln_image_create_2d(context, &made.given, rgba, 1, 1, NULL);
    if (status == KILN_OK)
        status = use_images(own, &made);
    kiln_queue_destroy(&own);
    destroy_owned(&made);
    return status;
}

enum {
    LARGE_WIDTH = 725, /* A square of this many 4-byte pixels is just over KN_BACKGROUND_BYTES. */
    LARGE_BYTES = 4 * LARGE_WIDTH * LARGE_WIDTH
};
_Static_assert((int)LARGE_BYTES > (int)KN_BACKGROUND_BYTES, "the transfers must be large");

/* An isolated driver's buffer is copied directly and its image in pieces, each also in the background. */
static kiln_status use_large_transfers(kiln_queue *own, owned *made)
{
    static unsigned char runs, sent[LARGE_BYTES], got[LARGE_BYTES];
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
    kiln_mapping mapping;
    memset(sent, ++runs, LARGE_BYTES);
    KILN_TRY(kiln_buffer_create(context, &made->buffer, LARGE_BYTES, NULL));
    KILN_TRY(kiln_image_create_2d(context, &made->image, format, LARGE_WIDTH, LARGE_WIDTH, NULL));
    KILN_TRY(kiln_write_async(own, made->buffer, 0, sent, LARGE_BYTES));
    KILN_TRY(kiln_read(own, got, made->buffer, 0, LARGE_BYTES));
    require(memcmp(got, sent, LARGE_BYTES) == 0, "the buffer is wrong");
    KILN_TRY(kiln_image_write(own, made->image, NULL, sent, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_image_map(own, &mapping, made->image, &(kiln_region){{0}, {1, 1, 1}}, KILN_ACCESS_READ_WRITE));
    ++*(unsigned char *)mapping.pixels;
    sent[0]++;
    KILN_TRY(kiln_image_unmap(own, &mapping, made->image));
    memset(got, ~runs, LARGE_BYTES);
    KILN_TRY(kiln_image_read_async(own, got, made->image, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_finish(own));
    require(memcmp(got, sent, LARGE_BYTES) == 0, "the image is wrong");
    return KILN_OK;
}

kiln_status a_run_of_large_transfers(void)
{
    kiln_queue *own = NULL;
    owned made = {0};
    kiln_status status = kiln_queue_create(context, &own);
    if (status == KILN_OK)
        status = use_large_transfers(own, &made);
    kiln_queue_destroy(&own);
    destroy_owned(&made);
    return status;
}

kiln_status a_whole_run(void)
{
    kiln_context *opened = NULL;
    kiln_status status = kiln_open(&opened, NULL);
    if (status == KILN_OK)
        status = use_the_runtime(opened);
    kiln_close(&opened);
    return status;
}

static kiln_status use_the_ops(kiln_queue *own, kiln_tensor tensors[3], kiln_svm_model **model,
                               kiln_svm_predictor **predictor)
{
    const float values[] = {1, 2, 3, 4};
    KILN_TRY(kiln_tensor_create(context, &tensors[0], KILN_F32, 2, (int64_t[]){2, 2}, values));
    KILN_TRY(kiln_tensor_create(context, &tensors[1], KILN_F32, 2, (int64_t[]){2, 2}, NULL));
    KILN_TRY(kiln_tensor_create(context, &tensors[2], KILN_I64, 1, (int64_t[]){2}, NULL));
    KILN_TRY(kiln_matmul(own, &tensors[1], &tensors[0], &tensors[0], NULL));
    KILN_TRY(kiln_elementwise(own, &tensors[1], &tensors[1], &tensors[0], KILN_OP_MAX));
    KILN_TRY(kiln_softmax(own, &tensors[1], &tensors[1], 0, 0));
    KILN_TRY(kiln_histogram(own, &tensors[2], &tensors[1], NULL));
    int64_t counts[2];
    KILN_TRY(kiln_read(own, counts, tensors[2].buffer, 0, sizeof counts));
    assert_true(counts[0] == 2 && counts[1] == 2);

    kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 2, 2);
    double labels[2];
    KILN_TRY(kiln_svm_train(own, model, &data, (double[]){5, 6}, NULL));
    KILN_TRY(kiln_svm_predictor_create(own, predictor, *model, NULL));
    KILN_TRY(kiln_svm_predict(*predictor, labels, NULL, &data));
    assert_true(labels[0] == 5 && labels[1] == 6);
    return KILN_OK;
}

kiln_status a_run_of_the_ops(void)
{
    kiln_queue *own = NULL;
    kiln_tensor tensors[3] = {{0}};
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    kiln_status status = kiln_queue_create(context, &own);
    if (status == KILN_OK)
        status = use_the_ops(own, tensors, &model, &predictor);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    for (size_t i = 0; i < KN_COUNT_OF(tensors); i++)
        kiln_buffer_destroy(&tensors[i].buffer);
    kiln_queue_destroy(&own);
    return status;
}

/* A failure in the one candidate's trial is in its row. */
kiln_status a_search(void)
{
    planted plant = {"only", .seconds = 2e-3, .workspace_bytes = 8};
    kiln_find_key key = planted_key("", NULL);
    kiln_findings *findings = NULL;
    kiln_bundle *bundle = NULL;
    KILN_TRY(find_planted(context, &findings, &key, &plant, 1, NULL));
    kiln_find_outcome outcome = kiln_findings_at(findings, 0)->outcome;
    kiln_findings_destroy(&findings);
    if (outcome == KILN_OUTCOME_FAILED)
        return fake->failure == CL_INVALID_OPERATION ? KILN_ERR_UNSUPPORTED : KILN_ERR_OUT_OF_MEMORY;
    char name[KILN_CANDIDATE_NAME_BYTES];
    KILN_TRY(kiln_choice_get(context, name, &key, NULL));
    assert_string_equal(name, "only");
    KILN_TRY(kiln_bundle_create(&bundle));
    kiln_status status = kiln_bundle_add_choices(bundle, context);
    if (status == KILN_OK)
        status = kiln_context_use_bundle(context, bundle);
    kiln_bundle_destroy(&bundle);
    return status;
}

static kiln_status record_and_read(kiln_queue *own, const kiln_tensor *tensor, kiln_recorder **recorder,
                                   kiln_record_reader **reader)
{
    remove("run/" KILN_RECORDER_LOG);
    KILN_TRY(kiln_recorder_create(own, recorder, "run", NULL));
    KILN_TRY(kiln_recorder_watch(*recorder, "weights", KILN_ROLE_GRADIENTS, tensor));
    const kiln_tensor twice = {
        .buffer = tensor->buffer, .type = KILN_F32, .rank = 2, .shape = {2, 2}, .strides = {0, 1}};
    KILN_TRY(kiln_recorder_watch(*recorder, "with launches of its own", KILN_ROLE_ACTIVATIONS, &twice));
    KILN_TRY(kiln_recorder_report(*recorder, 0, NULL));
    KILN_TRY(kiln_recorder_flush(*recorder));
    const kiln_record *record = NULL;
    KILN_TRY(kiln_record_reader_open(reader, "run/" KILN_RECORDER_LOG));
    KILN_TRY(kiln_record_reader_next(*reader, &record));
    require(record && record->entries[0].of[KILN_ROLE_GRADIENTS].mean == 2 && record->scalar_count == 1,
            "the record is not whole");
    return KILN_OK;
}

kiln_status a_recording(void)
{
    kiln_tensor tensor;
    kiln_recorder *recorder = NULL;
    kiln_record_reader *reader = NULL;
    KILN_TRY(kiln_tensor_create(context, &tensor, KILN_F32, 1, (int64_t[]){3}, (float[]){1, 3, NAN}));
    kiln_queue *own = NULL;
    kiln_status status = kiln_queue_create(context, &own);
    if (status == KILN_OK)
        status = record_and_read(own, &tensor, &recorder, &reader);
    kiln_record_reader_close(&reader);
    kiln_recorder_destroy(&recorder);
    kiln_queue_destroy(&own);
    kiln_buffer_destroy(&tensor.buffer);
    return status;
}
