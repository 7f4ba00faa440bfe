/* Failures inside a running process: of any one call into the driver, command or allocation, and of the whole device.
 */
#include "support/fake.h"
#include "support/planted.h"
#include "support/programs.h"
#include "support/samples.h"

#include "runtime/driver/opencl.h"

#include <kiln/interop.h>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

static atomic_long allocations;
static atomic_long failing_allocation;
static atomic_int spared; /* While this is not 0, allocations neither count nor fail. */

/* The linker sends the library's allocations here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define WRAP(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                             \
    void *__wrap_##name parameters;                                                             \
    void *__wrap_##name parameters                                                              \
    {                                                                                           \
        return !spared && ++allocations == failing_allocation ? NULL : __real_##name arguments; \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(strdup, (const char *text), (text))

#ifdef _WIN32
/* MinGW's own runtime allocates a thread's variables at their first use, and aborts if it cannot. */
void *__real___emutls_get_address(void *variable);
void *__wrap___emutls_get_address(void *variable);
void *__wrap___emutls_get_address(void *variable)
{
    spared++;
    void *address = __real___emutls_get_address(variable);
    spared--;
    return address;
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

static void ignore_notice(void *user, kiln_status status)
{
    (void)user;
    (void)status;
}

static kiln_status use_the_runtime(kiln_context *opened)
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
static kiln_status use_fills_and_copies(kiln_queue *own, float red)
{
    static float pixel[4]; /* This outlives the call, since a transfer may still run after a failure. */
    kiln_image *line = NULL;
    kiln_buffer *buffer = NULL;
    const kiln_box box = {4, 2, 2, .to = {32, 4, 8}, .from = {1, 4, 8}};
    KILN_TRY(kiln_image_create_1d(kiln_queue_context(own), &line, rgba, 1, NULL));
    KILN_TRY(kiln_buffer_create(kiln_queue_context(own), &buffer, 48, NULL));
    KILN_TRY(kiln_image_fill(own, line, NULL, (double[]){(double)red, 0, 0, 0}));
    KILN_TRY(kiln_image_copy_to_buffer(own, buffer, &(kiln_box_layout){1, 16, 0}, line, NULL));
    KILN_TRY(kiln_copy_box(own, buffer, buffer, box));
    KILN_TRY(kiln_image_copy_from_buffer(own, line, NULL, buffer, &(kiln_box_layout){32, 16, 0}));
    KILN_TRY(kiln_image_read_async(own, pixel, line, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_write_box_async(own, buffer, pixel, kiln_box_packed(4, 2, 2)));
    KILN_TRY(kiln_image_write_async(own, line, NULL, pixel, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    KILN_TRY(kiln_read_box_async(own, &pixel[1], buffer, kiln_box_packed(4, 1, 1)));
    KILN_TRY(kiln_finish(own));
    assert_true(pixel[0] == red && pixel[1] == red);
    return KILN_OK;
}

static kiln_status use_images(kiln_queue *own, kiln_image *given)
{
    static float runs; /* This changes with each run, so that what an earlier one left in memory is wrong. */
    kiln_context *opened = kiln_queue_context(own);
    kiln_kernel *kernel = NULL;
    kiln_image *image = NULL;
    kiln_sampler *sampler = NULL;
    kiln_mapping mapping;
    float pixel[4] = {++runs};
    KILN_TRY(get_brighten(opened, &kernel));
    KILN_TRY(kiln_image_create_2d(opened, &image, rgba, 1, 1, NULL));
    KILN_TRY(kiln_sampler_create(opened, &sampler, NULL));
    KILN_TRY(kiln_image_write(own, given, NULL, pixel, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    const kiln_arg args[] = {kiln_arg_image(image), kiln_arg_image(given), kiln_arg_sampler(sampler), kiln_arg_f32(-2)};
    KILN_TRY(kiln_launch(own, kernel, kiln_range_1d(1), args, KN_COUNT_OF(args)));
    KILN_TRY(kiln_image_copy(own, given, NULL, image, NULL));
    KILN_TRY(kiln_image_map(own, &mapping, image, NULL, KILN_ACCESS_READ));
    assert_true(*(const float *)mapping.pixels == -2 * runs);
    KILN_TRY(kiln_image_unmap(own, &mapping, image));
    KILN_TRY(kiln_image_read(own, pixel, given, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    assert_true(pixel[0] == -2 * runs);
    return use_fills_and_copies(own, runs);
}

/* The objects that are adopted are those of the test's context. */
static kiln_buffer *lent_buffer;
static kiln_image *lent_image;

static kiln_status use_adopted(kiln_context *adopted)
{
    static int32_t runs;
    kiln_queue *own = NULL;
    kiln_buffer *buffer = NULL;
    kiln_image *image = NULL;
    int32_t value = ++runs;
    KILN_TRY(kiln_adopt_queue(adopted, &own, kiln_cl_queue(queue)));
    KILN_TRY(kiln_adopt_buffer(adopted, &buffer, kiln_cl_buffer(lent_buffer)));
    KILN_TRY(kiln_adopt_image(adopted, &image, kiln_cl_image(lent_image)));
    KILN_TRY(kiln_fill(own, buffer, 0, sizeof value, &value, sizeof value));
    value = 0;
    KILN_TRY(kiln_read(own, &value, buffer, 0, sizeof value));
    assert_int_equal(value, runs);
    return use_images(own, image);
}

static kiln_status a_run_of_adopted_images(void)
{
    kiln_context *adopted = NULL;
    kiln_status status = kiln_adopt_context(&adopted, kiln_cl_context(context), kiln_cl_device(context), NULL);
    if (status == KILN_OK)
        status = use_adopted(adopted);
    kiln_close(&adopted);
    return status;
}

static kiln_status a_whole_run(void)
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

static kiln_status a_run_of_the_ops(void)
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
static kiln_status a_search(void)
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

static kiln_status a_recording(void)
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

/* A callback holds its fence a moment longer than a wait does, so a count may take that long to fall. */
static void check_references(long most, long nth)
{
    for (double start = kn_now(); fake->references > most; kn_sleep(1e-3))
        require(kn_now() - start < 60, "failure %ld leaked %ld references", nth, fake->references - most);
}

/* Fails each of a run's calls in turn, or every third for KILN_TEST_SMALL. The run must work around it or say so, and
 * must give back all that it took. */
static void fail_each(kiln_status (*run)(void), long references, atomic_long *count, atomic_long *failing)
{
    fake->failure = CL_OUT_OF_HOST_MEMORY;
    long reported = 0;
    for (long nth = 1;; nth += small_cases_only() ? 3 : 1) {
        *count = 0;
        *failing = nth;
        kiln_status status = run();
        *failing = 0;
        bool device_dropped = status == KILN_ERR_NO_DEVICE && strstr(kiln_last_error(), "CL_OUT_OF_HOST_MEMORY");
        require(status == KILN_OK || status == KILN_ERR_OUT_OF_MEMORY || device_dropped, "failure %ld gave %s: %s", nth,
                kiln_status_name(status), kiln_last_error());
        check_references(references, nth);
        reported += status != KILN_OK;
        if (*count < nth)
            break;
    }
    assert_true(reported > (small_cases_only() ? 6 : 20));
}

/* Has each of a run's commands in turn accepted and not run, which only its event tells. The run must say so, whether
 * or not its output happens to be right. */
static void fail_each_command(kiln_status (*run)(void), long references)
{
    fake->failure = CL_INVALID_OPERATION;
    for (long nth = 1;; nth++) {
        fake->commands = 0;
        fake->failing_command = nth;
        kiln_status status = run();
        fake->failing_command = 0;
        check_references(references, nth);
        if (fake->commands < nth) {
            require(status == KILN_OK && nth > 2, "with none of %ld commands failing, it gave %s", nth - 1,
                    kiln_status_name(status));
            return;
        }
        require(status == KILN_ERR_UNSUPPORTED, "failure %ld gave %s: %s", nth, kiln_status_name(status),
                kiln_last_error());
    }
}

static void fail_everything(kiln_status (*run)(void))
{
    assert_ok(run());
    long references = fake->references;
    fail_each(run, references, &fake->calls, &fake->failing_call);
    fail_each(run, references, &allocations, &failing_allocation);
    fail_each_command(run, references);
}

static void any_call_command_or_allocation_of_a_whole_run_may_fail(void **state)
{
    (void)state;
    skip_without_pocl();
    fail_everything(a_whole_run);
    assert_int_equal(fake->references, 0);
}

static void any_call_command_or_allocation_of_images_background_builds_and_adoption_may_fail(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    assert_ok(kiln_buffer_create(context, &lent_buffer, sizeof(int32_t), NULL));
    assert_ok(kiln_image_create_2d(context, &lent_image, rgba, 1, 1, NULL));
    fail_everything(a_run_of_adopted_images);
    close_test_context(state);
    assert_int_equal(fake->references, 0);
}

static void any_call_command_or_allocation_of_the_ops_and_what_uses_them_may_fail(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    fail_everything(a_run_of_the_ops);
    fail_everything(a_search);
    fail_everything(a_recording);
    close_test_context(state);
    assert_int_equal(fake->references, 0);
}

static void a_lost_device_fails_every_queue_and_can_be_opened_again(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_queue *other = NULL;
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_queue_create(context, &other));
    assert_ok(use_the_runtime(context));
    fake->lost = true;
    assert_fails(kiln_finish(queue), KILN_ERR_DEVICE_LOST, "finish");
    fake->lost = false;
    assert_fails(kiln_finish(other), KILN_ERR_DEVICE_LOST, "close it and open it again");
    assert_fails(kiln_buffer_create(context, &buffer, 4, NULL), KILN_ERR_DEVICE_LOST, "was lost");
    close_test_context(state);
    assert_int_equal(fake->references, 0);
    assert_ok(a_whole_run());
}

static void ending_handles_on_a_lost_device_leaves_the_message(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_queue *other = NULL;
    kiln_recorder *recorder = NULL;
    assert_ok(kiln_queue_create(context, &other));
    kiln_recorder_params no_files = KILN_RECORDER_PARAMS_INIT;
    no_files.outputs = 0;
    assert_ok(kiln_recorder_create(other, &recorder, NULL, &no_files));
    static _Alignas(KILN_HOST_ALIGNMENT) char memory[64];
    kiln_buffer *wrapped = NULL;
    assert_ok(kiln_buffer_wrap(context, &wrapped, memory, sizeof memory));
    fake->lost = true;
    kiln_fail(KILN_ERR_IO, "the first cause");
    kiln_buffer_destroy(&wrapped);
    kiln_recorder_destroy(&recorder);
    kiln_queue_destroy(&other);
    close_test_context(state);
    fake->lost = false;
    assert_string_equal(kiln_last_error(), "the first cause");
}

static void keep_status(void *kept, kiln_status status)
{
    *(kiln_status *)kept = status;
}

static void a_loss_reaches_those_who_wait_on_a_fence(void **state)
{
    skip_without_pocl();
    for (int by_callback = 0; by_callback < 2; by_callback++) {
        assert_int_equal(open_test_context(state), 0);
        kiln_fence *fence = NULL;
        kiln_status status = KILN_OK;
        assert_ok(kiln_fence_create(queue, &fence));
        fake->lost = true;
        if (by_callback)
            assert_ok(kiln_fence_notify(fence, keep_status, &status));
        else
            status = kiln_fence_wait(fence, NULL);
        close_test_context(state);
        fake->lost = false;
        assert_int_equal(status, KILN_ERR_DEVICE_LOST);
    }
}

static bool cancel(void *user, double done)
{
    (void)user;
    return done == 0;
}

static void an_application_can_cancel_a_hung_test_set_the_helper_and_allow_layers(void **state)
{
    (void)state;
    skip_without_pocl();
#ifdef _WIN32
    skip_because("under Wine the fake driver does not reach the helper; os/child tests a hung child");
#endif
    kiln_context *opened = NULL;
    kiln_opening *opening = NULL;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.state_dir = "off";
    params.probe_seconds = 1e9;
    kn_env_set("FAKE_FAULTS", "hang-opening");
    assert_ok(kiln_opening_start(&opening, &params));
    kiln_opening_destroy(&opening);
    params.progress = cancel;
    assert_fails(kiln_open(&opened, &params), KILN_ERR_CANCELLED, "while running a test");

    /* A helper would crash on this, but this process has listed its platform already. */
    kn_env_set("FAKE_FAULTS", "layered crash-listing");
    params.progress = NULL;
    params.helper_path = "off";
    assert_fails(kiln_open(&opened, &params), KILN_ERR_NO_DEVICE, "emulated");
    params.allow_layered = true;
    assert_ok(kiln_open(&opened, &params));
    kiln_close(&opened);
    kn_env_set("FAKE_FAULTS", "");
}

static void running_out_of_device_memory_spoils_nothing(void **state)
{
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_buffer *buffer = NULL;
    fake->failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    fake->failing_call = fake->calls + 1;
    assert_fails(kiln_buffer_create(context, &buffer, 100, NULL), KILN_ERR_OUT_OF_MEMORY, "100 bytes on Fake device");
    assert_ok(kiln_buffer_create(context, &buffer, 100, NULL));
    /* Most GPUs allocate at first use. */
    fake->failing_call = fake->calls + 1;
    assert_fails(kiln_write(queue, buffer, 0, "x", 1), KILN_ERR_OUT_OF_MEMORY, "write");
    fake->failing_call = 0;
    assert_ok(kiln_write(queue, buffer, 0, "x", 1));
    close_test_context(state);
}

static void a_new_driver_version_or_a_late_refusal_leads_to_a_compile(void **state)
{
    (void)state;
    skip_without_pocl();
    static const struct {
        const char *faults;
        long builds;
        long binaries;
    } runs[] = {{"", 1, 0}, {"", 0, 1}, {"new-version", 1, 0}, {"new-version", 0, 1}, {"refuse-binaries", 1, 1}};
    char first_id[64] = "";
    for (size_t i = 0; i < KN_COUNT_OF(runs); i++) {
        kn_env_set("FAKE_FAULTS", runs[i].faults);
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.cache_dir = "cache";
        params.device = first_id;
        kiln_context *opened = NULL;
        assert_ok(kiln_open(&opened, &params));
        snprintf(first_id, sizeof first_id, "%s", kiln_context_device(opened)->id);
        fake->builds = 0;
        fake->binaries_seen = 0;
        assert_ok(use_the_runtime(opened));
        kiln_close(&opened);
        assert_int_equal(fake->builds, runs[i].builds);
        assert_int_equal(fake->binaries_seen, runs[i].binaries);
    }
    kn_env_set("FAKE_FAULTS", "");
}

static void a_forked_child_gets_its_own_status_and_does_not_hang(void **state)
{
#ifdef _WIN32
    (void)state;
    skip_because("Windows has no fork");
#else
    skip_without_pocl();
    assert_int_equal(open_test_context(state), 0);
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, 4, NULL));
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        int32_t answer = 0;
        bool refused =
            ask(queue, &answer, answer_text, NULL) == KILN_ERR_FORKED && kiln_finish(queue) == KILN_ERR_FORKED;
        kiln_buffer_destroy(&buffer);
        kiln_close(&context);
        _exit(refused && kiln_open(&context, NULL) == KILN_ERR_FORKED ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(use_the_runtime(context));
    close_test_context(state);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_command_or_allocation_of_a_whole_run_may_fail),
        cmocka_unit_test(any_call_command_or_allocation_of_images_background_builds_and_adoption_may_fail),
        scratch_test(any_call_command_or_allocation_of_the_ops_and_what_uses_them_may_fail),
        cmocka_unit_test(a_lost_device_fails_every_queue_and_can_be_opened_again),
        cmocka_unit_test(ending_handles_on_a_lost_device_leaves_the_message),
        cmocka_unit_test(a_loss_reaches_those_who_wait_on_a_fence),
        cmocka_unit_test(an_application_can_cancel_a_hung_test_set_the_helper_and_allow_layers),
        cmocka_unit_test(running_out_of_device_memory_spoils_nothing),
        scratch_test(a_new_driver_version_or_a_late_refusal_leads_to_a_compile),
        cmocka_unit_test(a_forked_child_gets_its_own_status_and_does_not_hang),
    };
    return cmocka_run_group_tests(tests, load_fake_driver, NULL);
}
