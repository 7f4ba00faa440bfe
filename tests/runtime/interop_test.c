/* Sharing OpenCL objects with an application's own code. */
#include "support/pictures.h"
#include "support/programs.h"

#include "runtime/core/context.h"

#include <kiln/interop.h>

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)
#define assert_invalid(call, words) assert_fails(call, KILN_ERR_INVALID_ARGUMENT, words)

/* The application's side: the loader's functions, and a context of its own on the test's device. */
static const kn_cl *cl;
static cl_device_id device;
static cl_context own;

static int make_own_context(void **state)
{
    (void)state;
    assert_ok(kn_cl_load(&cl));
    device = kiln_cl_device(context);
    own = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    return own ? 0 : -1;
}

static int release_own_context(void **state)
{
    (void)state;
    return cl->clReleaseContext(own);
}

#define own_context_test(function) cmocka_unit_test_setup_teardown(function, make_own_context, release_own_context)

static kiln_context *adopt_own(void)
{
    kiln_context *adopted = NULL;
    assert_ok(kiln_adopt_context(&adopted, own, device, NULL));
    return adopted;
}

static cl_mem own_image(cl_mem_object_type type, cl_mem_flags flags)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {
        .image_type = type, .image_width = 3, .image_height = 2, .image_depth = 4, .image_array_size = 2};
    cl_mem handle = cl->clCreateImage(own, flags, &format, &shape, NULL, NULL);
    assert_non_null(handle);
    return handle;
}

static cl_uint context_references(void)
{
    cl_uint count = 0;
    assert_cl(cl->clGetContextInfo(own, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_uint queue_references(cl_command_queue handle)
{
    cl_uint count = 0;
    assert_cl(cl->clGetCommandQueueInfo(handle, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_uint memory_references(cl_mem handle)
{
    cl_uint count = 0;
    assert_cl(cl->clGetMemObjectInfo(handle, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void kiln_and_the_application_share_a_queue_and_a_buffer(void **state)
{
    (void)state;
    cl_command_queue own_queue = cl->clCreateCommandQueue(own, device, 0, NULL);
    cl_mem own_buffer = cl->clCreateBuffer(own, CL_MEM_READ_WRITE, 8, NULL, NULL);
    kiln_context *adopted = adopt_own();
    kiln_queue *shared = NULL;
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_adopt_queue(adopted, &shared, own_queue));
    assert_ok(kiln_adopt_buffer(adopted, &buffer, own_buffer));
    assert_ptr_equal(kiln_cl_context(adopted), own);
    assert_ptr_equal(kiln_cl_queue(shared), own_queue);
    assert_int_equal(kiln_buffer_size(buffer), 8);
    /* Kiln's references alone keep both alive. */
    assert_cl(cl->clReleaseCommandQueue(own_queue));
    assert_cl(cl->clReleaseMemObject(own_buffer));

    int32_t values[2] = {7, 7};
    kiln_source source = source_of(answer_text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(adopted, &kernel, &source, "answer"));
    assert_cl(cl->clEnqueueWriteBuffer(own_queue, own_buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
    assert_ok(kiln_launch(shared, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(buffer)}, 1));
    assert_cl(cl->clEnqueueReadBuffer(own_queue, own_buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    assert_int_equal(values[0], 42);
    assert_int_equal(values[1], 7);
    kiln_close(&adopted);
}

static void each_adoption_holds_one_reference_until_its_handle_ends(void **state)
{
    (void)state;
    cl_uint at_first = context_references();
    cl_command_queue own_queue = cl->clCreateCommandQueue(own, device, 0, NULL);
    cl_mem own_buffer = cl->clCreateBuffer(own, CL_MEM_READ_WRITE, 8, NULL, NULL);
    kiln_context *adopted = adopt_own();
    kiln_queue *shared = NULL;
    kiln_buffer *buffer = NULL;
    for (int i = 0; i < 2; i++) {
        assert_ok(kiln_adopt_queue(adopted, &shared, own_queue));
        assert_ok(kiln_adopt_buffer(adopted, &buffer, own_buffer));
    }
    assert_int_equal(queue_references(own_queue), 3);
    assert_int_equal(memory_references(own_buffer), 3);
    kiln_queue_destroy(&shared);
    kiln_buffer_destroy(&buffer);
    assert_int_equal(queue_references(own_queue), 2);
    assert_int_equal(memory_references(own_buffer), 2);
    kiln_close(&adopted);
    assert_int_equal(queue_references(own_queue), 1);
    assert_int_equal(memory_references(own_buffer), 1);
    assert_cl(cl->clReleaseCommandQueue(own_queue));
    assert_cl(cl->clReleaseMemObject(own_buffer));
    assert_int_equal(context_references(), at_first);
}

static kiln_tensor adopt_floats(kiln_context *adopted, cl_mem handle, int64_t count)
{
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_adopt_buffer(adopted, &buffer, handle));
    return kiln_tensor_dense(buffer, KILN_F32, 1, &count);
}

static void overlap_is_seen_through_any_two_handles_of_the_same_memory(void **state)
{
    (void)state;
    enum {
        PART = KILN_HOST_ALIGNMENT / sizeof(float) /* This suits any device's alignment for a sub-buffer. */
    };
    static _Alignas(KILN_HOST_ALIGNMENT) float values[3 * PART];
    cl_api_clCreateSubBuffer create_part =
        (cl_api_clCreateSubBuffer)kn_library_function(kn_library_open(kn_opencl_library_names[0]), "clCreateSubBuffer");
    for (size_t i = 0; i < KN_COUNT_OF(values); i++)
        values[i] = (float)i;
    cl_mem whole = cl->clCreateBuffer(own, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem parts[2];
    for (size_t i = 0; i < 2; i++)
        parts[i] = create_part(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                               &(cl_buffer_region){i * KILN_HOST_ALIGNMENT, sizeof values / 3 * 2}, NULL);
    kiln_context *adopted = adopt_own();
    kiln_queue *on = kiln_default_queue(adopted);
    kiln_tensor parent = adopt_floats(adopted, whole, 2 * (int64_t)PART);
    kiln_tensor again = adopt_floats(adopted, whole, 2 * (int64_t)PART);
    kiln_tensor front = adopt_floats(adopted, parts[0], 2 * (int64_t)PART);
    kiln_tensor back = adopt_floats(adopted, parts[1], 2 * (int64_t)PART);
    again.offset = 1;
    assert_invalid(kiln_elementwise(on, &back, &parent, &parent, KILN_OP_ADD), "overlaps");
    assert_invalid(kiln_elementwise(on, &again, &parent, &parent, KILN_OP_ADD), "overlaps");
    assert_invalid(kiln_softmax(on, &front, &back, 0, 0), "overlaps");
    assert_invalid(kiln_copy(on, back.buffer, 0, parent.buffer, KILN_HOST_ALIGNMENT - 4, 8), "overlap");
    int64_t offset = 0;
    assert_true(kiln_buffer_shares_memory(back.buffer, &offset, parent.buffer));
    assert_true(offset == -KILN_HOST_ALIGNMENT);

    /* The same elements, and elements that are apart, are as good as through one handle. */
    again.offset = 0;
    assert_ok(kiln_elementwise(on, &again, &parent, &parent, KILN_OP_ADD));
    again.shape[0] = parent.shape[0] = PART;
    again.offset = 2 * (int64_t)PART;
    assert_ok(kiln_elementwise(on, &again, &parent, &parent, KILN_OP_ADD));
    assert_ok(kiln_read(on, values, parent.buffer, 0, sizeof values));
    assert_true(values[2 * PART + 5] == 20);

    kiln_tensor wrapped[2] = {parent, parent};
    for (size_t i = 0; i < 2; i++) {
        wrapped[i].shape[0] = 2 * (int64_t)PART;
        assert_ok(kiln_buffer_wrap(adopted, &wrapped[i].buffer, values + i * PART, sizeof values / 3 * 2));
    }
    if (kiln_buffer_in_place(wrapped[0].buffer))
        assert_invalid(kiln_convert(on, &wrapped[1], &wrapped[0]), "overlaps");
    kiln_close(&adopted);
    for (size_t i = 0; i < 2; i++)
        assert_cl(cl->clReleaseMemObject(parts[i]));
    assert_cl(cl->clReleaseMemObject(whole));
}

static void an_adopted_image_is_described_and_released(void **state)
{
    (void)state;
    skip_without_images();
    static const cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D};
    for (unsigned axes = 1; axes <= 3; axes++) {
        cl_mem handle = own_image(types[axes - 1], CL_MEM_READ_ONLY);
        kiln_context *adopted = adopt_own();
        kiln_image *image = NULL;
        assert_ok(kiln_adopt_image(adopted, &image, handle));
        const kiln_image_info expected = {
            {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8}, axes, KILN_ACCESS_READ, {3, axes < 2 ? 1 : 2, axes < 3 ? 1 : 4}};
        assert_memory_equal(kiln_image_describe(image), &expected, sizeof expected);
        assert_int_equal(memory_references(handle), 2);
        kiln_close(&adopted);
        assert_int_equal(memory_references(handle), 1);
        assert_cl(cl->clReleaseMemObject(handle));
    }
}

static void the_application_can_use_kilns_objects(void **state)
{
    (void)state;
    const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, "abc"};
    kiln_buffer *buffer = NULL;
    char got[4] = "";
    assert_ok(kiln_buffer_create(context, &buffer, sizeof got, &params));
    assert_cl(cl->clEnqueueReadBuffer(kiln_cl_queue(queue), kiln_cl_buffer(buffer), CL_TRUE, 0, sizeof got, got, 0,
                                      NULL, NULL));
    assert_string_equal(got, "abc");
    assert_true(!kiln_cl_context(NULL) && !kiln_cl_device(NULL) && !kiln_cl_queue(NULL) && !kiln_cl_buffer(NULL) &&
                !kiln_cl_image(NULL));
    if (!kiln_context_device(context)->has_images)
        return;
    kiln_image *image = NULL;
    assert_ok(
        kiln_image_create_2d(context, &image, (kiln_image_format){KILN_CHANNELS_RGBA, KILN_CHANNEL_U8}, 1, 1, NULL));
    assert_ok(kiln_image_write(queue, image, NULL, "xyz", KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    assert_cl(cl->clEnqueueReadImage(kiln_cl_queue(queue), kiln_cl_image(image), CL_TRUE, (size_t[]){0, 0, 0},
                                     (size_t[]){1, 1, 1}, 0, 0, got, 0, NULL, NULL));
    assert_string_equal(got, "xyz");
}

static void a_refused_context_keeps_its_references(void **state)
{
    (void)state;
    cl_uint at_first = context_references();
    kiln_context *adopted = NULL;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    assert_invalid(kiln_adopt_context(&adopted, NULL, device, NULL), "handle is NULL");
    assert_invalid(kiln_adopt_context(&adopted, own, NULL, NULL), "device is NULL");
    params.min_memory_bytes = UINT64_MAX;
    assert_fails(kiln_adopt_context(&adopted, own, device, &params), KILN_ERR_NO_DEVICE, "bytes of memory");
    params.device = "gpu";
    assert_invalid(kiln_adopt_context(&adopted, own, device, &params), "it must be NULL");
    assert_null(adopted);
    assert_int_equal(context_references(), at_first);
}

static void kiln_device_matters_only_if_it_is_none(void **state)
{
    (void)state;
    char *earlier = kn_format("%s", kn_env("KILN_DEVICE") ? kn_env("KILN_DEVICE") : "");
    kiln_context *adopted = NULL;
    kn_env_set("KILN_DEVICE", "no such device");
    kiln_status despite_a_name = kiln_adopt_context(&adopted, own, device, NULL);
    kiln_close(&adopted);
    kn_env_set("KILN_DEVICE", "none");
    kiln_status when_off = kiln_adopt_context(&adopted, own, device, NULL);
    kn_env_set("KILN_DEVICE", earlier);
    free(earlier);
    assert_ok(despite_a_name);
    assert_fails(when_off, KILN_ERR_NO_DEVICE, "switched off");
}

static void objects_of_another_context_or_kind_are_refused(void **state)
{
    (void)state;
    kiln_context *adopted = adopt_own();
    kiln_queue *shared = NULL;
    kiln_buffer *buffer = NULL;
    kiln_image *image = NULL;
    cl_mem own_buffer = cl->clCreateBuffer(own, CL_MEM_READ_WRITE, 8, NULL, NULL);
    assert_invalid(kiln_adopt_queue(adopted, &shared, NULL), "handle is NULL");
    assert_invalid(kiln_adopt_buffer(adopted, &buffer, NULL), "handle is NULL");
    assert_invalid(kiln_adopt_queue(adopted, &shared, kiln_cl_queue(queue)), "another cl_context");
    assert_invalid(kiln_adopt_buffer(context, &buffer, own_buffer), "another cl_context");
    if (kiln_context_device(context)->has_images) {
        cl_mem array = own_image(CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_READ_WRITE);
        assert_invalid(kiln_adopt_image(adopted, &image, own_buffer), "is a buffer");
        assert_invalid(kiln_adopt_buffer(adopted, &buffer, array), "is not a buffer");
        assert_fails(kiln_adopt_image(adopted, &image, array), KILN_ERR_UNSUPPORTED, "a plain 1-D, 2-D or 3-D image");
        assert_int_equal(memory_references(array), 1);
        assert_cl(cl->clReleaseMemObject(array));
    }
    assert_int_equal(memory_references(own_buffer), 1);
    assert_cl(cl->clReleaseMemObject(own_buffer));
    kiln_close(&adopted);
}

static void an_out_of_order_queue_is_refused(void **state)
{
    (void)state;
    cl_command_queue unordered = cl->clCreateCommandQueue(own, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!unordered)
        skip_because("the device has no out-of-order queues");
    kiln_context *adopted = adopt_own();
    kiln_queue *shared = NULL;
    assert_fails(kiln_adopt_queue(adopted, &shared, unordered), KILN_ERR_UNSUPPORTED, "out of order");
    assert_null(shared);
    assert_int_equal(queue_references(unordered), 1);
    assert_cl(cl->clReleaseCommandQueue(unordered));
    kiln_close(&adopted);
}

static void one_device_of_a_context_with_two_can_be_adopted(void **state)
{
    (void)state;
    cl_device_id pair[2];
    cl_uint count = 0;
    assert_cl(cl->clGetDeviceIDs(context->device.platform, CL_DEVICE_TYPE_ALL, 2, pair, &count));
    if (count < 2)
        skip_because("the driver has one device");
    kiln_context *adopted = NULL;
    assert_invalid(kiln_adopt_context(&adopted, own, pair[pair[0] == device], NULL), "not one of the cl_context's");

    cl_context both = cl->clCreateContext(NULL, 2, pair, NULL, NULL, NULL);
    cl_command_queue on_first = cl->clCreateCommandQueue(both, pair[0], 0, NULL);
    assert_ok(kiln_adopt_context(&adopted, both, pair[1], NULL));
    kiln_queue *shared = NULL;
    assert_invalid(kiln_adopt_queue(adopted, &shared, on_first), "another device");
    int32_t answer = 0;
    assert_ok(ask(kiln_default_queue(adopted), &answer, answer_text, "-DANSWER=2"));
    assert_int_equal(answer, 2);
    kiln_close(&adopted);
    assert_cl(cl->clReleaseCommandQueue(on_first));
    assert_cl(cl->clReleaseContext(both));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        own_context_test(kiln_and_the_application_share_a_queue_and_a_buffer),
        own_context_test(each_adoption_holds_one_reference_until_its_handle_ends),
        own_context_test(overlap_is_seen_through_any_two_handles_of_the_same_memory),
        own_context_test(an_adopted_image_is_described_and_released),
        own_context_test(the_application_can_use_kilns_objects),
        own_context_test(a_refused_context_keeps_its_references),
        own_context_test(kiln_device_matters_only_if_it_is_none),
        own_context_test(objects_of_another_context_or_kind_are_refused),
        own_context_test(an_out_of_order_queue_is_refused),
        own_context_test(one_device_of_a_context_with_two_can_be_adopted),
    };
    return cmocka_run_group_tests(tests, open_test_context_in_process, close_test_context);
}
