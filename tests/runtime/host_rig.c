#include "host_rig.h"

#include <errno.h>

const kn_cl *cl;
atomic_int threads_started;
atomic_int threads_asleep;
atomic_bool threads_are_refused;
atomic_long allocations;
atomic_long failing_allocation;

/* The linker sends the library's calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define DECLARE(type, name, parameters) \
    type __real_##name parameters;      \
    type __wrap_##name parameters
DECLARE(void *, malloc, (size_t size));
DECLARE(void *, calloc, (size_t count, size_t size));
DECLARE(int, kn_thread_start_with_stack, (kn_thread * thread, size_t stack_bytes, void *(*run)(void *), void *user));
DECLARE(void, kn_condition_wait, (kn_condition * condition, kn_mutex *mutex));

void *__wrap_malloc(size_t size)
{
    return ++allocations == failing_allocation ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return ++allocations == failing_allocation ? NULL : __real_calloc(count, size);
}

int __wrap_kn_thread_start_with_stack(kn_thread *thread, size_t stack_bytes, void *(*run)(void *), void *user)
{
    int error = threads_are_refused ? EAGAIN : __real_kn_thread_start_with_stack(thread, stack_bytes, run, user);
    threads_started += error == 0;
    return error;
}

void __wrap_kn_condition_wait(kn_condition *condition, kn_mutex *mutex)
{
    threads_asleep++;
    __real_kn_condition_wait(condition, mutex);
    threads_asleep--;
}
/* NOLINTEND(bugprone-reserved-identifier) */

rig open_rig(unsigned cap)
{
    cl = kn_host_calls();
    threads_started = 0;
    threads_are_refused = false;
    const cl_context_properties properties[] = {KN_CONTEXT_HOST_THREADS, (cl_context_properties)cap, 0};
    cl_device_id device = kn_host_device();
    cl_int error = CL_SUCCESS;
    rig made = {.context = cl->clCreateContext(properties, 1, &device, NULL, NULL, &error)};
    assert_success(error);
    made.queue = cl->clCreateCommandQueue(made.context, device, CL_QUEUE_PROFILING_ENABLE, &error);
    assert_success(error);
    made.other_queue = cl->clCreateCommandQueue(made.context, device, 0, &error);
    assert_success(error);
    return made;
}

void close_rig(const rig *ended)
{
    cl->clReleaseContext(ended->context);
    cl->clReleaseCommandQueue(ended->queue);
    cl->clReleaseCommandQueue(ended->other_queue);
    assert_int_equal(threads_asleep, 0);
}

cl_int create_kernel(const rig *on, cl_kernel *kernel, const host_kernel *code)
{
    const host_build build = {.kernels = code, .kernel_count = 1};
    cl_int error = CL_SUCCESS;
    cl_program program = kn_host_program_create(on->context, &build, &error);
    if (error != CL_SUCCESS)
        return error;
    error = cl->clCreateKernelsInProgram(program, 1, kernel, NULL);
    cl->clReleaseProgram(program);
    return error;
}

cl_mem buffer_of(const rig *on, size_t bytes)
{
    cl_int error = CL_SUCCESS;
    cl_mem buffer = cl->clCreateBuffer(on->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    assert_success(error);
    return buffer;
}

void *pointer_argument(const host_group *group, unsigned index)
{
    void *pointer = NULL;
    memcpy(&pointer, group->args[index], sizeof pointer);
    return pointer;
}
