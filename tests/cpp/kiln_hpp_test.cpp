/* kiln.hpp on a device. The sanitizers' run of this file is what shows that nothing is ended twice, late or never. */
#include "arguments_cl.h"

#include <kiln/kiln.hpp>

#include <chrono>
#include <csetjmp>
#include <cstdarg>
#include <cstring>
#include <thread>

extern "C" {
#include <cmocka.h>
}

namespace
{

constexpr kiln_range one_item = {1, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};

template <class Value> Value read_back(const kiln::queue &queue, const kiln::buffer &buffer)
{
    Value value{};
    kiln::check(kiln_read(queue.get(), &value, buffer.get(), 0, sizeof value));
    return value;
}

uint64_t bytes_in_use(const kiln::context &context)
{
    kiln_counters counters = KILN_COUNTERS_INIT;
    kiln::check(kiln_context_counters(context.get(), &counters));
    return counters.buffer_bytes;
}

template <class Call> void assert_throws(kiln_status status, const char *words, Call call)
{
    try {
        call();
    } catch (const kiln::error &failure) {
        assert_int_equal(failure.status(), status);
        if (!std::strstr(failure.what(), words))
            fail_msg("\"%s\" lacks \"%s\"", failure.what(), words);
        return;
    }
    fail_msg("nothing was thrown for \"%s\"", words);
}

void failure_throws_its_status_and_message(void **)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "none";
    assert_throws(KILN_ERR_NO_DEVICE, "none", [&] { (void)kiln::open(&params); });
    assert_throws(KILN_ERR_IO, "no such model", [] { (void)kiln::make(kiln_svm_model_load, "no such model"); });
    assert_throws(KILN_ERR_INVALID_ARGUMENT, "NULL", [] { (void)kiln::make(kiln_queue_create, kiln::context()); });
}

void launch_passes_every_kind_of_value(void **)
{
    struct pair {
        float weight;
        int32_t count;
    };
    enum class mode : uint16_t {
        fast = 300
    };
    using report = std::array<int64_t, 6>;

    kiln::context context = kiln::open();
    kiln::queue queue = kiln::default_queue(context);
    kiln::buffer out = kiln::make(kiln_buffer_create, context, sizeof(report), nullptr);
    kiln::kernel kernel = kiln::make(kiln_kernel_get, context, &arguments_cl, "report");
    kiln::launch(queue, kernel, one_item, out, kiln::local<int32_t>(16), int8_t{-7}, mode::fast, 2.5f, int64_t{1} << 40,
                 pair{1.5f, 6}, std::array<float, 4>{1, 2, 3, 4});
    const report expected = {-7, 300, 5, int64_t{1} << 40, 9, 4};
    assert_true(read_back<report>(queue, out) == expected);

    assert_int_equal(kiln::local<int32_t>(16).bytes, 64);
    assert_int_equal(kiln::local<int32_t>(SIZE_MAX / 4 + 2).bytes, SIZE_MAX);
    kiln::launch(queue, kiln::make(kiln_kernel_get, context, &arguments_cl, "nothing"), one_item);
}

void launch_passes_images_and_samplers(void **)
{
    kiln::context context = kiln::open();
    if (!kiln_context_device(context.get())->has_images) {
        context.reset();
        skip();
    }
    kiln::queue queue = kiln::default_queue(context);
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};
    const float pixels[8] = {1, 0, 0, 0, 7, 0, 0, 0};
    kiln::image image = kiln::make(kiln_image_create_2d, context, format, 2u, 1u, nullptr);
    kiln::sampler edge = kiln::make(kiln_sampler_create, context, nullptr);
    kiln::buffer out = kiln::make(kiln_buffer_create, context, sizeof(float), nullptr);
    kiln::check(kiln_image_write(queue.get(), image.get(), nullptr, pixels, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    kiln::launch(queue, kiln::make(kiln_kernel_get, context, &arguments_cl, "sample"), one_item, out, image, edge);
    assert_true(read_back<float>(queue, out) == 7);
}

void launch_throws_for_the_wrong_size_kind_or_count(void **)
{
    kiln::context context = kiln::open();
    kiln::queue queue = kiln::default_queue(context);
    kiln::buffer out = kiln::make(kiln_buffer_create, context, sizeof(int32_t), nullptr);
    kiln::kernel kernel = kiln::make(kiln_kernel_get, context, &arguments_cl, "answer");
    auto refused = [&](const char *words, const auto &...args) {
        assert_throws(KILN_ERR_INVALID_ARGUMENT, words, [&] { kiln::launch(queue, kernel, one_item, args...); });
    };
    refused("takes 4 bytes, but was given 8", out, int64_t{1});
    refused("takes a buffer, but was given an integer", 1, 1);
    refused("(int value) takes an integer, but was given a floating-point number", out, 1.0f);
    refused("the kernel takes 2", out);
}

void handle_ends_its_object_once(void **)
{
    kiln::context context = kiln::open();
    const uint64_t before = bytes_in_use(context);
    {
        kiln::buffer first = kiln::make(kiln_buffer_create, context, 1024u, nullptr);
        kiln::buffer second = kiln::make(kiln_buffer_create, context, 4096u, nullptr);
        assert_int_equal(bytes_in_use(context), before + 5120);
        first = std::move(second);
        assert_true(first && !second); // NOLINT(bugprone-use-after-move)
        assert_int_equal(bytes_in_use(context), before + 4096);
    }
    assert_int_equal(bytes_in_use(context), before);
}

void objects_pass_to_and_from_the_c_api(void **)
{
    kiln::context context = kiln::open();
    const uint64_t before = bytes_in_use(context);
    kiln::buffer buffer = kiln::make(kiln_buffer_create, context, 1024u, nullptr);
    kiln_buffer *plain = buffer.release();
    assert_null(buffer.get());
    assert_null(buffer.release());

    kiln::kernel kernel = kiln::make(kiln_kernel_get, context, &arguments_cl, "answer");
    kiln::launch(kiln_default_queue(context.get()), kernel.get(), one_item, plain, kiln_arg_i32(9));
    buffer = kiln::buffer(plain, context);
    assert_int_equal(read_back<int32_t>(kiln::default_queue(context), buffer), 9);
    buffer.reset();
    assert_int_equal(bytes_in_use(context), before);
}

void handles_outlive_what_they_were_made_from(void **)
{
    kiln::context context = kiln::open();
    kiln::queue queue = kiln::make(kiln_queue_create, context);
    kiln::buffer out = kiln::make(kiln_buffer_create, context, sizeof(int32_t), nullptr);
    kiln::program program = kiln::make(kiln_program_get, context, &arguments_cl, nullptr);
    kiln::kernel kernel = kiln::make(kiln_program_kernel, program, "answer");
    context.reset();
    program.reset();

    kiln::launch(queue, kernel, one_item, out, 42);
    assert_int_equal(read_back<int32_t>(queue, out), 42);
    kiln::fence fence = kiln::make(kiln_fence_create, queue);
    queue.reset();
    kernel.reset();
    out.reset();
    assert_int_equal(kiln_fence_wait(fence.get(), nullptr), KILN_OK);
}

void fence_does_not_keep_its_queue(void **)
{
    kiln::context context = kiln::open();
    const uint64_t before = bytes_in_use(context);
    kiln::queue queue = kiln::make(kiln_queue_create, context);
    kiln_buffer *scratch = nullptr;
    kiln::check(kiln_scratch_borrow(queue.get(), &scratch, 4096));
    kiln_scratch_return(queue.get(), &scratch);
    kiln::fence fence = kiln::make(kiln_fence_create, queue);
    assert_true(bytes_in_use(context) > before);
    queue.reset();
    assert_int_equal(bytes_in_use(context), before);
}

void predictor_keeps_its_queue(void **)
{
    const float points[] = {-2, -1, 1, 2};
    const double labels[] = {3, 3, 8, 8};
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, points, 4, 1);
    kiln::svm_predictor predictor;
    {
        kiln::queue queue = kiln::make(kiln_queue_create, kiln::open());
        kiln::svm_model model = kiln::make(kiln_svm_train, queue, &data, labels, nullptr);
        predictor = kiln::make(kiln_svm_predictor_create, queue, model.get(), nullptr);
    }
    double got[4];
    kiln::check(kiln_svm_predict(predictor.get(), got, nullptr, &data));
    assert_memory_equal(got, labels, sizeof labels);
}

void a_convolutions_plan_has_a_handle(void **)
{
    const int64_t shapes[2][4] = {{0, 1, 5, 5}, {0, 1, 2, 2}};
    const kiln_tensor in = kiln_tensor_dense(nullptr, KILN_F32, 4, shapes[0]);
    const kiln_tensor filters = kiln_tensor_dense(nullptr, KILN_F32, 4, shapes[1]);
    const kiln::conv_plan plan =
        kiln::make(kiln_conv_plan_create, kiln::make(kiln_queue_create, kiln::open()), &in, &filters, nullptr, nullptr);
    assert_int_equal(kiln_conv_plan_describe(plan.get())->out.shape[3], 4);
}

void a_search_leads_to_a_model_that_predicts_a_tensor(void **)
{
    constexpr int64_t rows = 40;
    std::array<float, rows> points{};
    std::array<double, rows> labels{};
    for (size_t i = 0; i < points.size(); i++) {
        points[i] = (i % 2 ? 1.0f : -1.0f) + 0.01f * static_cast<float>(i);
        labels[i] = i % 2 ? 8 : 3;
    }
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, points.data(), rows, 1);
    kiln::context context = kiln::open();
    kiln::queue queue = kiln::default_queue(context);

    // With the first gamma, no two points are alike.
    const double gammas[] = {1e8, 1};
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.gamma = gammas;
    grid.gamma_count = 2;
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    kiln_svm_score scores[2];
    kiln::check(kiln_svm_search(queue.get(), scores, &data, labels.data(), &grid, &params));
    assert_true(scores[0].accuracy < 0.75 && scores[1].accuracy == 1);

    params.gamma = gammas[1];
    params.probability = true;
    const kiln_svm_predictor_params predicting = KILN_SVM_PREDICTOR_PARAMS_INIT;
    const kiln::svm_model model = kiln::make(kiln_svm_train, queue, &data, labels.data(), &params);
    const kiln::svm_predictor predictor = kiln::make(kiln_svm_predictor_create, queue, model.get(), &predicting);
    kiln_tensor samples;
    kiln_tensor probabilities;
    const int64_t shapes[2][2] = {{2, 1}, {2, 2}};
    kiln::check(kiln_tensor_create(context.get(), &samples, KILN_F32, 2, shapes[0], points.data()));
    const kiln::buffer samples_buffer(samples.buffer, context);
    kiln::check(kiln_tensor_create(context.get(), &probabilities, KILN_F32, 2, shapes[1], nullptr));
    const kiln::buffer probabilities_buffer(probabilities.buffer, context);
    kiln::check(kiln_svm_predict_tensor_probabilities(predictor.get(), nullptr, &probabilities, &samples));
    const auto got = read_back<std::array<float, 4>>(queue, probabilities_buffer);
    assert_true(got[0] > 0.8f && got[1] < 0.2f && got[2] < 0.2f && got[3] > 0.8f);

    params.nu = 2;
    params.type = KILN_SVM_NU_SVC;
    assert_throws(KILN_ERR_INVALID_ARGUMENT, "nu",
                  [&] { (void)kiln::make(kiln_svm_train, queue, &data, labels.data(), &params); });
}

void a_model_goes_to_a_string_and_back(void **)
{
    const std::string text = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.5\nSV\n1 3:2 \n";
    const kiln::svm_model model = kiln::parse_svm_model(text);
    assert_int_equal(kiln_svm_model_describe(model.get())->type, KILN_SVM_ONE_CLASS);
    assert_string_equal(kiln::serialize(model).c_str(), text.c_str());
    assert_throws(KILN_ERR_BAD_FORMAT, "the file ends",
                  [&] { (void)kiln::parse_svm_model(std::string_view(text).substr(0, 30)); });
    assert_throws(KILN_ERR_INVALID_ARGUMENT, "NULL", [] { (void)kiln::serialize(kiln::svm_model()); });
}

void objects_of_no_context_have_handles_too(void **)
{
    kiln::device_list devices = kiln::make(kiln_device_list_create, nullptr);
    assert_true(kiln_device_list_count(devices.get()) > 0);
    kiln::cache_report report = kiln::make(kiln_cache_scan, "off", KILN_CACHE_COUNT);
    assert_null(report.get()->dir);
    assert_int_equal(kiln_bundle_count(kiln::make(kiln_bundle_create).get()), 0);
    kiln::source source = kiln::make(kiln_source_create, "own.cl", "kernel void own(void) {}", nullptr);
    assert_string_equal(source.get()->name, "own.cl");

    kiln::opening opening = kiln::make(kiln_opening_start, nullptr);
    kiln_context *opened = nullptr;
    while (kiln_opening_poll(opening.get(), &opened) == KILN_ERR_NOT_READY)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    kiln::context context(opened);
    opening.reset();
    assert_int_equal(kiln_finish(kiln::default_queue(context).get()), KILN_OK);
}

void a_tensor_owns_its_buffer_and_keeps_its_context(void **)
{
    kiln::context context = kiln::open();
    kiln::queue queue = kiln::default_queue(context);
    const uint64_t before = bytes_in_use(context);
    const std::vector<int32_t> values = {1, 2, 3, 4, 5, 6};
    kiln::tensor first(context, KILN_I32, {2, 3}, values.data());
    kiln::tensor second(context, *first.get());
    assert_int_equal(second->shape[1], 3);
    second.write(queue, first.read<int32_t>(queue));
    kiln::launch(queue, kiln::make(kiln_kernel_get, context, &arguments_cl, "answer"), one_item, second, 9);
    assert_true(second.read<int32_t>(queue) == (std::vector<int32_t>{9, 2, 3, 4, 5, 6}));
    assert_int_equal(kiln::tensor(context, KILN_F16, {}).size(), 1);
    assert_true(kiln::tensor(context, KILN_F16, {4, 0}).read<uint16_t>(queue).empty());

    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    assert_throws(invalid, "are i32, not f32", [&] { (void)first.read<float>(queue); });
    assert_throws(invalid, "7 values were given for 6", [&] { first.write(queue, std::vector<int32_t>(7)); });
    assert_throws(invalid, "rank", [&] { (void)kiln::tensor(context, KILN_U8, std::vector<int64_t>(20, 1)); });
    assert_throws(invalid, "NULL", [&] { (void)kiln::tensor().read<float>(queue); });

    second = std::move(first);
    assert_true(second.read<int32_t>(queue) == values);
    second.reset();
    assert_null(second.get());
    assert_int_equal(bytes_in_use(context), before);

    kiln::tensor last(context, KILN_U8, {1});
    queue.reset();
    kiln_context *closed_last = context.get();
    context.reset();
    assert_int_equal(kiln_tensor_write(kiln_default_queue(closed_last), last.get(), "x", 1), KILN_OK);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(failure_throws_its_status_and_message),
        cmocka_unit_test(launch_passes_every_kind_of_value),
        cmocka_unit_test(launch_passes_images_and_samplers),
        cmocka_unit_test(launch_throws_for_the_wrong_size_kind_or_count),
        cmocka_unit_test(handle_ends_its_object_once),
        cmocka_unit_test(objects_pass_to_and_from_the_c_api),
        cmocka_unit_test(handles_outlive_what_they_were_made_from),
        cmocka_unit_test(fence_does_not_keep_its_queue),
        cmocka_unit_test(predictor_keeps_its_queue),
        cmocka_unit_test(a_convolutions_plan_has_a_handle),
        cmocka_unit_test(a_search_leads_to_a_model_that_predicts_a_tensor),
        cmocka_unit_test(a_model_goes_to_a_string_and_back),
        cmocka_unit_test(a_tensor_owns_its_buffer_and_keeps_its_context),
        cmocka_unit_test(objects_of_no_context_have_handles_too),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
