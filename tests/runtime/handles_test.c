/* Handles are ended in any order. The sanitizers' step sees what the assertions cannot. */
#include "support/programs.h"

typedef enum part {
    CONTEXT,
    QUEUE,
    TENSOR,
    TENSOR_COPY,
    SCRATCH,
    IMAGE,
    SAMPLER,
    FENCE,
    PROGRAM,
    PLAN,
    PREDICTOR,
    RECORDER,
    PARTS
} part;

typedef struct everything {
    kiln_context *context;
    kiln_queue *queue;
    kiln_queue *lender; /* A copy of `queue`, for returning the scratch. */
    kiln_tensor tensors[2];
    kiln_buffer *scratch;
    kiln_image *image;
    kiln_sampler *sampler;
    kiln_fence *fence;
    kiln_program *program;
    kiln_conv_plan *plan;
    kiln_svm_predictor *predictor;
    kiln_recorder *recorder;
} everything;

static const char model_text[] =
    "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 2\nnr_sv 1 1\nSV\n1 1:1\n-1 1:-1\n";

/* This leaves the recorder with a record that waits for the device. */
static everything make_everything(void)
{
    everything all = {0};
    kiln_source source = source_of(answer_text);
    kiln_svm_model *model = NULL;
    assert_ok(kiln_open(&all.context, NULL));
    assert_ok(kiln_queue_create(all.context, &all.queue));
    all.lender = all.queue;
    assert_ok(kiln_tensor_create(all.context, &all.tensors[0], KILN_F32, 4, (int64_t[]){1, 1, 1, 2}, (float[]){1, 4}));
    all.tensors[1] = all.tensors[0];
    assert_ok(kiln_scratch_borrow(all.queue, &all.scratch, 16));
    if (kiln_context_device(all.context)->has_images) {
        assert_ok(kiln_image_create_2d(all.context, &all.image,
                                       (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_F32}, 1, 1, NULL));
        assert_ok(kiln_sampler_create(all.context, &all.sampler, NULL));
    }
    assert_ok(kiln_program_get(all.context, &all.program, &source, NULL));
    assert_ok(kiln_conv_plan_create(all.queue, &all.plan, all.tensors, all.tensors, NULL, NULL));
    assert_ok(kiln_svm_model_parse(&model, model_text, strlen(model_text)));
    assert_ok(kiln_svm_predictor_create(all.queue, &all.predictor, model, NULL));
    kiln_svm_model_destroy(&model);
    remove("run/" KILN_RECORDER_LOG);
    assert_ok(kiln_recorder_create(all.queue, &all.recorder, "run", NULL));
    assert_ok(kiln_recorder_watch(all.recorder, "weights", KILN_ROLE_PARAMETERS, all.tensors));
    assert_ok(kiln_recorder_report(all.recorder, 0, NULL));
    assert_ok(kiln_fence_create(all.queue, &all.fence));
    return all;
}

static void end_part(everything *all, part which)
{
    switch (which) {
    case CONTEXT:
        kiln_close(&all->context);
        break;
    case QUEUE:
        kiln_queue_destroy(&all->queue);
        break;
    case SCRATCH:
        kiln_scratch_return(all->lender, &all->scratch);
        break;
    case IMAGE:
        kiln_image_destroy(&all->image);
        break;
    case SAMPLER:
        kiln_sampler_destroy(&all->sampler);
        break;
    case FENCE:
        kiln_fence_destroy(&all->fence);
        break;
    case PROGRAM:
        kiln_program_release(&all->program);
        break;
    case PLAN:
        kiln_conv_plan_destroy(&all->plan);
        break;
    case PREDICTOR:
        kiln_svm_predictor_destroy(&all->predictor);
        break;
    case RECORDER:
        kiln_recorder_destroy(&all->recorder);
        break;
    default:
        kiln_tensor_destroy(&all->tensors[which - TENSOR]);
    }
}

static void check_the_record_is_written(void)
{
    kiln_record_reader *reader = NULL;
    const kiln_record *record = NULL;
    assert_ok(kiln_record_reader_open(&reader, "run/" KILN_RECORDER_LOG));
    assert_ok(kiln_record_reader_next(reader, &record));
    require(record && record->parameter_count == 1 && record->entries[0].of[KILN_ROLE_PARAMETERS].mean == 2.5,
            "the record is missing");
    assert_ok(kiln_record_reader_next(reader, &record));
    assert_null(record);
    kiln_record_reader_close(&reader);
}

static void any_order_of_ending_is_harmless_and_keeps_the_last_record(void **state)
{
    (void)state;
    rng random = {11};
    for (int round = 0; round < 40; round++) {
        part order[PARTS];
        for (int i = 0; i < PARTS; i++) {
            int64_t other = round == 0 ? i : rng_between(&random, 0, i);
            order[i] = (part)i;
            order[i] = order[other];
            order[other] = (part)i;
        }
        describe_case("round %d", round);
        everything all = make_everything();
        for (int i = 0; i < PARTS; i++)
            end_part(&all, order[i]);
        check_the_record_is_written();
    }
}

static void closing_writes_the_last_record_and_later_use_is_refused(void **state)
{
    (void)state;
    everything all = make_everything();
    kiln_close(&all.context);
    check_the_record_is_written();
    assert_ok(kiln_recorder_flush(all.recorder));
    assert_non_null(kiln_recorder_last(all.recorder));

    const char *ended = "destroyed, or its context closed";
    kiln_svm_data data = kiln_svm_dense(KILN_F32, (float[]){1}, 1, 1);
    assert_fails(kiln_recorder_report(all.recorder, 10, NULL), KILN_ERR_INVALID_ARGUMENT, ended);
    assert_fails(kiln_svm_predict(all.predictor, (double[]){0}, NULL, &data), KILN_ERR_INVALID_ARGUMENT, ended);
    assert_fails(kiln_conv_plan_run(all.queue, all.plan, all.tensors, all.tensors, NULL), KILN_ERR_INVALID_ARGUMENT,
                 ended);
    assert_fails(kiln_softmax(all.queue, all.tensors, all.tensors, 0, 0), KILN_ERR_INVALID_ARGUMENT, ended);
    assert_fails(kiln_finish(all.queue), KILN_ERR_INVALID_ARGUMENT, ended);
    assert_fails(kiln_fence_poll(all.fence), KILN_ERR_INVALID_ARGUMENT, ended);
    assert_fails(kiln_program_kernel(all.program, &(kiln_kernel *){NULL}, "answer"), KILN_ERR_INVALID_ARGUMENT, ended);
    for (part which = 0; which < PARTS; which++)
        end_part(&all, which);
}

static void an_old_copy_of_a_handle_never_ends_a_newer_buffer(void **state)
{
    (void)state;
    enum {
        COUNT = 5000 /* This is more than the table of handles has at first. */
    };
    static kiln_buffer *ended[COUNT], *live[COUNT];
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, NULL));
    for (uint64_t i = 0; i < COUNT; i++) {
        assert_ok(kiln_buffer_create(opened, &live[i], 1, NULL));
        ended[i] = live[i];
        kiln_buffer_destroy(&live[i]);
        assert_ok(kiln_buffer_create(opened, &live[i], i + 1, NULL));
    }
    assert_fails(kiln_write(kiln_default_queue(opened), ended[0], 0, "x", 1), KILN_ERR_INVALID_ARGUMENT,
                 "has been destroyed");
    for (size_t i = 0; i < COUNT; i++)
        kiln_buffer_destroy(&ended[i]);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(kiln_buffer_size(live[i]), i + 1);
    kiln_close(&opened);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(any_order_of_ending_is_harmless_and_keeps_the_last_record),
        scratch_test(closing_writes_the_last_record_and_later_use_is_refused),
        cmocka_unit_test(an_old_copy_of_a_handle_never_ends_a_newer_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
