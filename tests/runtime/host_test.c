/* The host device's driver: what it says of itself, its memory, and its launches. */
#include "host_rig.h"

#include "os/machine/machine.h"
#include "runtime/driver/device.h"

static kn_function find_in_host(void *user, const char *name, size_t offset)
{
    (void)user;
    (void)name;
    kn_function function = NULL;
    memcpy(&function, (const char *)kn_host_calls() + offset, sizeof function);
    return function;
}

static void the_table_has_every_call_that_kiln_makes(void **state)
{
    (void)state;
    kn_cl copy;
    const char *missing = kn_cl_fill(&copy, find_in_host, NULL);
    require(!missing, "%s is missing", missing);
}

static void the_level_can_only_be_lowered_and_shows_in_the_device(void **state)
{
    (void)state;
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    char *before = NULL;
    assert_ok(kn_copy_text(&before, kn_env("KILN_HOST_LEVEL")));
    kn_env_set("KILN_HOST_LEVEL", "");
    unsigned best = kn_host_level();
#ifdef __x86_64__
    assert_int_equal(best >= HOST_AVX2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
    assert_int_equal(best == HOST_AVX512, __builtin_cpu_supports("avx512vl") != 0);
#endif
    for (unsigned asked = 0; asked < KN_COUNT_OF(names); asked++) {
        kn_env_set("KILN_HOST_LEVEL", names[asked]);
        unsigned level = KN_MIN(asked, best);
        kn_device device;
        assert_ok(kn_device_query(&device, kn_host_calls(), kn_host_platform(), kn_host_device()));
        assert_true(device.is_host && !device.info.has_compiler && device.info.has_double && device.info.has_images);
        assert_int_equal(device.info.kind, KILN_DEVICE_CPU);
        assert_int_equal(device.info.compute_units, kn_processor_count());
        assert_int_equal(device.info.vector_width, 4U << level);
        assert_non_null(strstr(device.info.driver_version, names[level]));
        kn_device_release(&device);
    }
    kn_env_set("KILN_HOST_LEVEL", before ? before : "");
    free(before);
}

static void assert_limits(const char *membership, uint64_t processors, uint64_t bytes)
{
    write_text("membership", membership);
    assert_int_equal(kn_cgroup_processors("membership", "root"), processors);
    assert_int_equal(kn_cgroup_memory_bytes("membership", "root"), bytes);
}

static void the_lowest_limit_of_a_control_group_and_its_ancestors_counts(void **state)
{
    (void)state;
    assert_int_equal(kn_cgroup_processors("missing", "root"), UINT64_MAX);
    assert_int_equal(kn_dir_create("root/a/b:c"), 0);
    write_text("root/a/cpu.max", "250000 100000\n");
    write_text("root/a/memory.max", "5000000000\n");
    write_text("root/a/b:c/cpu.max", "max 100000\n");
    write_text("root/a/b:c/memory.max", "4096\n");
    assert_limits("0::/\n", UINT64_MAX, UINT64_MAX);
    assert_limits("0::/a\n", 3, 5000000000);
    assert_limits("0::/a/b:c\n", 3, 4096);
    write_text("root/cpu.max", "1000 100000\n");
    assert_limits("0::/\n", 1, UINT64_MAX);
    assert_limits("0::/as/the/host/sees/it\n", 1, UINT64_MAX);

    assert_int_equal(kn_dir_create("root/cpu/job"), 0);
    assert_int_equal(kn_dir_create("root/memory"), 0);
    write_text("root/cpu/cpu.cfs_quota_us", "-1\n");
    write_text("root/cpu/job/cpu.cfs_quota_us", "200000\n");
    write_text("root/cpu/job/cpu.cfs_period_us", "50000\n");
    write_text("root/memory/memory.limit_in_bytes", "8192\n");
    assert_limits("0::/a\n5:cpuset:/\n4:memory:/docker/1\n3:cpuacct,cpu:/job\n", 4, 8192);
    assert_limits("3:cpu,cpuacct:/\n0::/a\n", UINT64_MAX, 5000000000);
    assert_limits("nonsense\n:\n\n", UINT64_MAX, UINT64_MAX);
}

static void wrapped_memory_is_used_in_place_at_any_address(void **state)
{
    (void)state;
    rig on = open_rig(0);
    char text[] = "0123456789";
    cl_int error = CL_SUCCESS;
    cl_mem buffer = cl->clCreateBuffer(on.context, CL_MEM_USE_HOST_PTR, 8, text + 1, &error);
    assert_success(cl->clEnqueueFillBuffer(on.queue, buffer, "ab", 2, 2, 4, 0, NULL, NULL));
    assert_ptr_equal(cl->clEnqueueMapBuffer(on.queue, buffer, CL_TRUE, CL_MAP_READ, 3, 2, 0, NULL, NULL, &error),
                     text + 4);
    assert_string_equal(text, "012abab789");
    assert_success(cl->clEnqueueReadBuffer(on.queue, buffer, CL_TRUE, 0, 8, text + 2, 0, NULL, NULL));
    assert_string_equal(text, "0112abab78");
    cl->clReleaseMemObject(buffer);
    close_rig(&on);
}

static void large_fills_and_rectangles_move_the_right_bytes(void **state)
{
    (void)state;
    const size_t bytes = 5 << 20;
    rig on = open_rig(3);
    rng random = {1};
    unsigned char *noise = test_alloc(bytes, 1);
    unsigned char *expected = test_alloc(bytes, 1);
    unsigned char *got = test_alloc(bytes, 1);
    for (size_t i = 0; i < bytes; i++)
        noise[i] = (unsigned char)rng_next(&random);
    cl_mem buffer = buffer_of(&on, bytes);
    for (size_t size = 1; size <= 128; size *= 2) {
        const size_t extent[] = {(size_t)rng_between(&random, 1, 3000), (size_t)rng_between(&random, 1, 300), 3};
        const size_t origin[] = {5, 2, 1};
        size_t row_pitch = extent[0] + (size & 0x55);
        size_t slice_pitch = row_pitch * (extent[1] + size / 32);
        assert_success(cl->clEnqueueFillBuffer(on.queue, buffer, noise, size, 0, bytes, 0, NULL, NULL));
        assert_success(cl->clEnqueueWriteBufferRect(on.queue, buffer, CL_FALSE, origin, (size_t[3]){0}, extent,
                                                    row_pitch, slice_pitch, 0, 0, noise, 0, NULL, NULL));
        assert_success(cl->clEnqueueReadBuffer(on.queue, buffer, CL_TRUE, 0, bytes, got, 0, NULL, NULL));
        for (size_t i = 0; i < bytes; i++)
            expected[i] = noise[i & (size - 1)];
        for (size_t row = 0; row < extent[1] * extent[2]; row++)
            memcpy(expected + (1 + row / extent[1]) * slice_pitch + (2 + row % extent[1]) * row_pitch + 5,
                   noise + row * extent[0], extent[0]);
        require(memcmp(got, expected, bytes) == 0, "wrong bytes with a pattern of %zu", size);
    }
    cl->clReleaseMemObject(buffer);
    close_rig(&on);
    free(noise);
    free(expected);
    free(got);
}

static void a_fill_colour_is_rounded_to_nearest_even(void **state)
{
    (void)state;
    static const struct {
        cl_image_format format;
        float color[4];
        uint64_t pixel;
    } cases[] = {
        {{CL_BGRA, CL_UNORM_INT8}, {1, 0.5F, 0, 0.25F}, 0x40ff8000},
        {{CL_ARGB, CL_SNORM_INT8}, {-1, 0.5F, -0.5F, 1}, 0xc040817f},
        {{CL_A, CL_UNORM_INT16}, {0, 0, 0, 0.5F}, 0x8000},
        {{CL_RG, CL_SNORM_INT16}, {-1, 1, 0, 0}, 0x7fff8001},
        {{CL_RGBA, CL_HALF_FLOAT}, {2049, 65520, 0x3p-25F, -2051}, 0xe80200027c006800},
        {{CL_LUMINANCE, CL_FLOAT}, {1, 2, 3, 4}, 0x3f800000},
    };
    rig on = open_rig(0);
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 2};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        cl_int error = CL_SUCCESS;
        cl_mem image = cl->clCreateImage(on.context, CL_MEM_READ_WRITE, &cases[i].format, &shape, NULL, &error);
        uint64_t pixel = 0;
        fesetround(FE_TOWARDZERO);
        error =
            cl->clEnqueueFillImage(on.queue, image, cases[i].color, (size_t[3]){0}, (size_t[]){3, 2, 1}, 0, NULL, NULL);
        fesetround(FE_TONEAREST);
        assert_success(error);
        assert_success(cl->clEnqueueReadImage(on.queue, image, CL_TRUE, (size_t[]){2, 1, 0}, (size_t[]){1, 1, 1}, 0, 0,
                                              &pixel, 0, NULL, NULL));
        assert_int_equal(pixel, cases[i].pixel);
        cl->clReleaseMemObject(image);
    }
    close_rig(&on);
}

static uint64_t mark_of(const uint64_t id[3], const uint64_t offset[3], uint32_t value)
{
    return id[0] + (id[1] << 8) + (id[2] << 16) + (offset[0] << 24) + (offset[2] << 28) + ((uint64_t)value << 32);
}

/* Passes a mark of its group through both local arguments and its frames, and adds it to the group's element. */
static uint64_t run_marking(const host_group *group)
{
    uint64_t needed = 8 * group->local_size[0] * group->local_size[1] * group->local_size[2];
    if (group->frame_bytes < needed)
        return needed;
    uint32_t value = 0;
    memcpy(&value, group->args[2], sizeof value);
    volatile uint64_t *places[] = {pointer_argument(group, 1), pointer_argument(group, 3), group->frames};
    const uint64_t *id = group->group_id;
    for (unsigned i = 0; i < 3; i++)
        *places[i] = mark_of(id, group->offset, value) + i + (uintptr_t)places[i] % HOST_ALIGNMENT;
    uint64_t *out = pointer_argument(group, 0);
    out[(id[2] * group->group_count[1] + id[1]) * group->group_count[0] + id[0]] +=
        *places[0] + *places[1] - *places[2] + 1;
    return 0;
}

static const host_parameter marking_parameters[] = {{.takes = HOST_TAKES_BUFFER},
                                                    {.takes = HOST_TAKES_LOCAL},
                                                    {.takes = HOST_TAKES_INTEGER},
                                                    {.takes = HOST_TAKES_LOCAL}};
static const uint64_t marking_sizes[] = {0, 0, 0, 0, 4, 0};
static const host_kernel marking_kernel = {"marking", run_marking, marking_sizes, marking_parameters, 4, {0}, 1};

static cl_int enqueue_marking(const rig *on, cl_mem out, const size_t groups[3], const size_t size[3], cl_event *event)
{
    cl_kernel kernel = NULL;
    cl_int error = create_kernel(on, &kernel, &marking_kernel);
    if (error != CL_SUCCESS)
        return error;
    assert_success(cl->clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    assert_success(cl->clSetKernelArg(kernel, 1, 9, NULL));
    assert_cl(cl->clSetKernelArg(kernel, 2, 8, &(uint64_t){0}), CL_INVALID_ARG_SIZE);
    assert_success(cl->clSetKernelArg(kernel, 2, 4, &(uint32_t){77}));
    assert_success(cl->clSetKernelArg(kernel, 3, 1000, NULL));
    const size_t items[] = {groups[0] * size[0], groups[1] * size[1], groups[2] * size[2]};
    error = cl->clEnqueueNDRangeKernel(on->queue, kernel, 3, (size_t[]){3, 0, 5}, items, size, 0, NULL, event);
    assert_success(cl->clSetKernelArg(kernel, 2, 4, &(uint32_t){0}));
    cl->clReleaseKernel(kernel);
    return error;
}

/* The launch writes through a sub-buffer that has been released. */
static cl_int mark_and_check(const rig *on, const size_t groups[3], const size_t size[3])
{
    size_t count = groups[0] * groups[1] * groups[2];
    const cl_buffer_region region = {HOST_ALIGNMENT, count * sizeof(uint64_t)};
    cl_int error = CL_SUCCESS;
    cl_mem whole = cl->clCreateBuffer(on->context, CL_MEM_READ_WRITE, region.origin + region.size, NULL, &error);
    if (error != CL_SUCCESS)
        return error;
    cl_mem part = cl->clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    if (error == CL_SUCCESS) {
        error = cl->clEnqueueFillBuffer(on->queue, part, "", 1, 0, region.size, 0, NULL, NULL);
        error = error == CL_SUCCESS ? enqueue_marking(on, part, groups, size, NULL) : error;
        cl->clReleaseMemObject(part);
    }
    const uint64_t *marks = error == CL_SUCCESS
                                ? cl->clEnqueueMapBuffer(on->queue, whole, CL_TRUE, CL_MAP_READ, region.origin,
                                                         region.size, 0, NULL, NULL, &error)
                                : NULL;
    assert_int_equal((uintptr_t)marks % HOST_ALIGNMENT, 0);
    for (size_t i = 0; marks && i < count; i++) {
        const uint64_t id[] = {i % groups[0], i / groups[0] % groups[1], i / groups[0] / groups[1]};
        require(marks[i] == mark_of(id, (uint64_t[]){3, 0, 5}, 77), "group %zu has the wrong mark", i);
    }
    cl->clReleaseMemObject(whole);
    return error;
}

static void each_group_runs_once_with_its_own_local_memory(void **state)
{
    (void)state;
    rig on = open_rig(4);
    rng random = {2};
    for (int round = 0; round < 40; round++) {
        size_t groups[3];
        size_t size[3];
        for (unsigned axis = 0; axis < 3; axis++) {
            groups[axis] = (size_t)rng_between(&random, 1, round % 2 ? 40 : 3);
            size[axis] = (size_t)rng_between(&random, 1, 10);
        }
        assert_success(mark_and_check(&on, groups, size));
    }
    assert_cl(mark_and_check(&on, (size_t[]){1, 1, 1}, (size_t[]){32, 33, 1}), CL_INVALID_WORK_GROUP_SIZE);
    close_rig(&on);
}

static void any_failed_allocation_is_reported_or_made_up_for(void **state)
{
    (void)state;
    for (long number = 1, made = 1; number <= made; number++) {
        rig on = open_rig(3);
        allocations = 0;
        failing_allocation = number;
        cl_int error = mark_and_check(&on, (size_t[]){30, 30, 30}, (size_t[]){4, 4, 4});
        close_rig(&on);
        failing_allocation = 0;
        made = KN_MAX(made, allocations + (error != CL_SUCCESS));
        require(error == CL_SUCCESS || error == CL_OUT_OF_HOST_MEMORY, "allocation %ld gave %d", number, (int)error);
    }
}

static void a_commands_times_are_in_order_and_known_once_it_ends(void **state)
{
    (void)state;
    static const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                              CL_PROFILING_COMMAND_END};
    rig on = open_rig(0);
    cl_mem out = buffer_of(&on, 8);
    cl_event event = NULL;
    cl_ulong times[3] = {0};
    assert_success(enqueue_marking(&on, out, (size_t[]){1, 1, 1}, (size_t[]){1, 1, 1}, &event));
    cl->clReleaseMemObject(out);
    assert_cl(cl->clGetEventProfilingInfo(event, names[2], sizeof *times, times, NULL),
              CL_PROFILING_INFO_NOT_AVAILABLE);
    assert_success(cl->clWaitForEvents(1, &event));
    for (unsigned i = 0; i < 3; i++)
        assert_success(cl->clGetEventProfilingInfo(event, names[i], sizeof *times, &times[i], NULL));
    assert_true(0 < times[0] && times[0] <= times[1] && times[1] <= times[2]);
    cl->clReleaseEvent(event);
    close_rig(&on);
}

int main(void)
{
    const struct CMUnitTest own[] = {
        cmocka_unit_test(the_table_has_every_call_that_kiln_makes),
        cmocka_unit_test(the_level_can_only_be_lowered_and_shows_in_the_device),
        scratch_test(the_lowest_limit_of_a_control_group_and_its_ancestors_counts),
        cmocka_unit_test(wrapped_memory_is_used_in_place_at_any_address),
        cmocka_unit_test(large_fills_and_rectangles_move_the_right_bytes),
        cmocka_unit_test(a_fill_colour_is_rounded_to_nearest_even),
        cmocka_unit_test(each_group_runs_once_with_its_own_local_memory),
        cmocka_unit_test(any_failed_allocation_is_reported_or_made_up_for),
        cmocka_unit_test(a_commands_times_are_in_order_and_known_once_it_ends),
    };
    const test_list lists[] = {{own, KN_COUNT_OF(own)}, thread_tests()};
    struct CMUnitTest all[32];
    return _cmocka_run_group_tests("host", all, join_tests(all, KN_COUNT_OF(all), lists, KN_COUNT_OF(lists)), NULL,
                                   NULL);
}
