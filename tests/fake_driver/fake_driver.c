/* The loader finds an object's driver by the table that the object's first word points at. PoCL itself never reads that
 * word, so its objects are simply relabelled. Only the platform and the device, which PoCL shares with its real users,
 * need stand-ins. */
#include "fake_driver.h"
#include "cards.h"
#include "imitation.h"
#include "vendors.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
#else
#include <dlfcn.h>
#define EXPORT __attribute__((visibility("default")))
#endif

typedef void (*function)(void);
typedef struct stand_in {
    const cl_icd_dispatch *table;
} stand_in;

EXPORT extern fake_state fake_driver;
fake_state fake_driver;

static const cl_icd_dispatch *pocl;
static cl_platform_id pocl_platform;
static cl_device_id pocl_device;
static cl_icd_dispatch table;
static stand_in platform = {&table};
static stand_in device = {&table};

static bool has_fault(const char *name)
{
    const char *faults = getenv("FAKE_FAULTS");
    return faults && strstr(faults, name);
}

static void misbehave(const char *crash, const char *hang)
{
    if (has_fault(crash)) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    while (has_fault(hang))
        sleep(1);
}

static cl_int injected(void)
{
    return ++fake_driver.calls == fake_driver.failing_call ? fake_driver.failure : CL_SUCCESS;
}

static void *relabel(void *object)
{
    if (object) {
#ifndef _WIN32
        ((stand_in *)object)->table = &table;
#endif
        fake_driver.references++;
    }
    return object;
}

static fate begin_command(cl_command_queue queue, bool blocking)
{
    cl_int error = injected();
    return error ? (fate){error, CL_COMPLETE} : fate_of_command(queue, blocking);
}

static cl_int end_command(fate decided, cl_int error, cl_event *event)
{
    if (error == CL_SUCCESS && event)
        note_event(relabel(*event), decided.state);
    return error;
}

/* A marker stands in for a command that is not to run. */
#define RUN(decided, call)                                                                        \
    end_command(decided,                                                                          \
                (decided).error   ? (decided).error                                               \
                : (decided).state ? pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event) \
                                  : (call),                                                       \
                event)

#define LIST(...) __VA_ARGS__

#define PASS(name, parameters, arguments)                                                     \
    static cl_int CL_API_CALL fake_##name parameters                                          \
    {                                                                                         \
        cl_int error = injected();                                                            \
        return error ? error : pocl->name arguments; /* NOLINT(bugprone-macro-parentheses) */ \
    }

#define ENQUEUE(name, blocking, parameters, arguments)                                            \
    static cl_int CL_API_CALL fake_##name(cl_command_queue queue, LIST parameters, cl_uint count, \
                                          const cl_event *waits, cl_event *event)                 \
    {                                                                                             \
        fate decided = begin_command(queue, blocking);                                            \
        return RUN(decided, pocl->name(queue, LIST arguments, count, waits, event));              \
    }

#define CREATE(type, name, parameters, arguments)                          \
    static type CL_API_CALL fake_##name(LIST parameters, cl_int *error)    \
    {                                                                      \
        *error = injected();                                               \
        return *error ? NULL : relabel(pocl->name(LIST arguments, error)); \
    }

#define COUNT(name, type, change)                      \
    static cl_int CL_API_CALL fake_##name(type object) \
    {                                                  \
        fake_driver.references += (change);            \
        return pocl->name(object);                     \
    }

static cl_int CL_API_CALL fake_clGetPlatformInfo(cl_platform_id own, INFO)
{
    (void)own;
    cl_int error = injected();
    if (error || name == CL_PLATFORM_NAME)
        return error ? error : ANSWER_TEXT(has_fault("layered") ? "OpenCLOn12" : current_vendor()->platform);
    return pocl->clGetPlatformInfo(pocl_platform, ASKED);
}

static cl_int CL_API_CALL fake_clGetDeviceIDs(cl_platform_id own, cl_device_type type, cl_uint capacity,
                                              cl_device_id *devices, cl_uint *count)
{
    (void)own;
    cl_int error = injected();
    cl_uint found = 0;
    if (!error)
        error = pocl->clGetDeviceIDs(pocl_platform, type, 1, &pocl_device, &found);
    if (!error && capacity > 0)
        devices[0] = (cl_device_id)&device;
    if (count)
        *count = !error;
    return error;
}

static cl_int CL_API_CALL fake_clGetDeviceInfo(cl_device_id own, INFO)
{
    (void)own;
    cl_int error = injected();
    if (error || name == CL_DEVICE_NAME)
        return error ? error : ANSWER_TEXT(imitation_name());
    if (name == CL_DRIVER_VERSION)
        return ANSWER_TEXT(has_fault("new-version") ? "2.0" : "1.0");
    if (name == CL_DEVICE_PLATFORM)
        return ANSWER(cl_platform_id, (cl_platform_id)&platform);
    const vendor *like = current_vendor();
    if (like->name && name == CL_DEVICE_VENDOR)
        return ANSWER_TEXT(like->name);
    if (like->name && name == CL_DEVICE_VENDOR_ID)
        return ANSWER(cl_uint, like->id);
    if (like->name && name == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    return pocl->clGetDeviceInfo(pocl_device, ASKED);
}

static cl_context CL_API_CALL
fake_clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                     void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user, cl_int *error)
{
    (void)properties;
    (void)devices;
    misbehave("crash-opening", "hang-opening");
    if (has_fault("reset"))
        fake_driver.lost = fake_driver.hang_found = false;
    *error = injected();
    return *error ? NULL : relabel(pocl->clCreateContext(NULL, count, &pocl_device, notify, user, error));
}

static cl_program CL_API_CALL fake_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                             const cl_device_id *devices, const size_t *sizes,
                                                             const unsigned char **binaries, cl_int *statuses,
                                                             cl_int *error)
{
    (void)devices;
    fake_driver.binaries_seen++;
    static const char group_of_7[] = "/7-1-1";
    for (size_t at = 0; at + sizeof group_of_7 < sizes[0]; at++)
        if (memcmp(binaries[0] + at, group_of_7, sizeof group_of_7 - 1) == 0)
            misbehave("crash-binary", "hang-binary");
    *error = injected();
    return *error ? NULL
                  : relabel(pocl->clCreateProgramWithBinary(context, count, &pocl_device, sizes, binaries, statuses,
                                                            error));
}

static cl_program CL_API_CALL fake_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                                             const size_t *sizes, cl_int *error)
{
    static const char sound[] = "MISCOMPILED 0";
    *error = injected();
    if (*error)
        return NULL;
    char *changed = count == 1 && sizes && has_fault("miscompile") ? calloc(sizes[0] + 1, 1) : NULL;
    char *found = changed ? strstr(memcpy(changed, texts[0], sizes[0]), sound) : NULL;
    if (found)
        found[sizeof sound - 2] = '1';
    const char *text = changed;
    cl_program program = pocl->clCreateProgramWithSource(context, count, found ? &text : texts, sizes, error);
    free(changed);
    return relabel(program);
}

/* NULL for a program that came from a binary. The caller frees it. */
static char *source_of(cl_program program)
{
    size_t size = 0;
    pocl->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = size > 1 ? calloc(size, 1) : NULL;
    if (source)
        pocl->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    return source;
}

static bool breaks_the_compiler(cl_program program)
{
    char *source = source_of(program);
    const char *breaker = getenv("FAKE_BREAKER");
    bool breaks = source && strstr(source, breaker ? breaker : "BREAKS_THE_COMPILER");
    free(source);
    return breaks;
}

static bool is_refused(cl_program program)
{
    return has_fault("refuse-compiling") && breaks_the_compiler(program);
}

static cl_int CL_API_CALL fake_clGetProgramBuildInfo(cl_program program, cl_device_id own, INFO)
{
    cl_int error = injected();
    if (error || (name == CL_PROGRAM_BUILD_LOG && is_refused(program)))
        return error ? error : ANSWER_TEXT("error: the kernel needs more registers than there are");
    return pocl->clGetProgramBuildInfo(program, own ? pocl_device : NULL, ASKED);
}

static cl_int CL_API_CALL fake_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                                              const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                              void *user)
{
    (void)devices;
    char *source = source_of(program);
    fake_driver.builds += source != NULL;
    free(source);
    if (breaks_the_compiler(program))
        misbehave("crash-compiler", "hang-compiler");
    cl_int error = is_refused(program) ? current_vendor()->build_error : injected();
    return error ? error : pocl->clBuildProgram(program, count, &pocl_device, options, notify, user);
}

static cl_int CL_API_CALL fake_clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                                        cl_uint *count)
{
    char *source = source_of(program);
    cl_int error = !source && has_fault("refuse-binaries") ? CL_INVALID_PROGRAM_EXECUTABLE : injected();
    free(source);
    if (is_refused(program))
        error = current_vendor()->kernel_error;
    if (!error)
        error = pocl->clCreateKernelsInProgram(program, capacity, kernels, count);
    for (cl_uint i = 0; !error && i < capacity; i++)
        relabel(kernels[i]);
    return error;
}

static double now(void)
{
#ifdef _WIN32
    return (double)clock() / CLOCKS_PER_SEC; /* On Windows, clock counts wall time. */
#else
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
#endif
}

/* The pause must be under a second. */
static void pause_for(double seconds)
{
#ifdef _WIN32
    Sleep((DWORD)(1e3 * seconds));
#else
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
#endif
}

static cl_int CL_API_CALL fake_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                                      const size_t *offset, const size_t *items, const size_t *group,
                                                      cl_uint count, const cl_event *waits, cl_event *event)
{
    static atomic_long launches;
    const char *last_launch = getenv("FAKE_LAST_LAUNCH");
    if (last_launch && launches++ == strtol(last_launch, NULL, 10)) {
        misbehave("crash-launching", "hang-launching");
        fake_driver.lost = true;
    }
    double start = now();
    fate decided = begin_command(queue, false);
    /* A kernel that lacks its input could index anywhere, so after a failed command none runs, and none says so. */
    bool follows_failure = fake_driver.failing_command && fake_driver.commands > fake_driver.failing_command;
    cl_int error = RUN(decided, follows_failure ? pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event)
                                                : pocl->clEnqueueNDRangeKernel(queue, kernel, axes, offset, items,
                                                                               group, count, waits, event));
    cl_mem scribbled = fake_driver.scribbled;
    if (!error && scribbled)
        error = pocl->clEnqueueFillBuffer(queue, scribbled, &(unsigned char){0x44}, 1, 8, 8, 0, NULL, NULL);
    if (!error && has_fault("slow")) {
        pocl->clFinish(queue);
        /* A launch that takes longer than this is compiling. */
        double took = now() - start;
        pause_for(took < 0.05 ? 9 * took : 0);
    }
    return error;
}

static cl_int CL_API_CALL fake_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                   size_t offset, size_t size, void *to, cl_uint count,
                                                   const cl_event *waits, cl_event *event)
{
    fate decided = begin_command(queue, blocking);
    cl_int error = RUN(decided, pocl->clEnqueueReadBuffer(queue, buffer, blocking || transfer_blocks(to), offset, size,
                                                          to, count, waits, event));
    if (!error && blocking && has_fault("wrong"))
        ((unsigned char *)to)[size / 2] ^= 1;
    bool garbled = !error && blocking && size >= 8 && has_fault("garbled");
    for (size_t i = 0; garbled && i < 8; i++)
        ((unsigned char *)to)[size / 2 - 4 + i] ^= 0x10;
    return error;
}

/* A map or an unmap that is to fail still takes place, so that they stay in pairs. */
static void *CL_API_CALL fake_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                 cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                                                 const cl_event *waits, cl_event *event, cl_int *error)
{
    fate decided = begin_command(queue, blocking);
    *error = decided.error;
    void *mapped =
        *error ? NULL
               : pocl->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits, event, error);
    end_command(decided, *error, event);
    cl_mem_flags placement = 0;
    pocl->clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof placement, &placement, NULL);
    if (mapped && placement & CL_MEM_ALLOC_HOST_PTR)
        note_page_locked(mapped, size);
    if (mapped && blocking && flags == CL_MAP_READ && has_fault("blank-maps"))
        memset(mapped, 0, size / 4);
    if (mapped && blocking && flags == CL_MAP_READ && has_fault("striped-maps"))
        for (size_t i = 0; i < size / sizeof(float); i++)
            ((float *)mapped)[i] *= i % 4 < 2 ? 1.0F : 4.0F;
    return mapped;
}

static void *CL_API_CALL fake_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                                cl_map_flags flags, const size_t *origin, const size_t *extent,
                                                size_t *row_pitch, size_t *slice_pitch, cl_uint count,
                                                const cl_event *waits, cl_event *event, cl_int *error)
{
    fate decided = begin_command(queue, blocking);
    *error = decided.error;
    void *mapped = *error ? NULL
                          : pocl->clEnqueueMapImage(queue, image, blocking, flags, origin, extent, row_pitch,
                                                    slice_pitch, count, waits, event, error);
    end_command(decided, *error, event);
    return mapped;
}

static cl_int CL_API_CALL fake_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem object, void *mapped,
                                                       cl_uint count, const cl_event *waits, cl_event *event)
{
    fate decided = begin_command(queue, false);
    note_page_locked(mapped, 0);
    cl_int error = pocl->clEnqueueUnmapMemObject(queue, object, mapped, count, waits, decided.error ? NULL : event);
    return end_command(decided, decided.error ? decided.error : error, event);
}

static cl_int CL_API_CALL fake_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                                           cl_event *event)
{
    fate decided = begin_command(queue, false);
    return end_command(
        decided, decided.error ? decided.error : pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event), event);
}

static cl_int CL_API_CALL fake_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count,
                                                            const cl_event *waits, cl_event *event)
{
    fate decided = begin_command(queue, false);
    return RUN(decided, pocl->clEnqueueBarrierWithWaitList(queue, count, waits, event));
}

static cl_int CL_API_CALL fake_clFinish(cl_command_queue queue)
{
    cl_int error = injected();
    error = error ? error : pocl->clFinish(queue);
    return error ? error : wait_for_queue();
}

static cl_int CL_API_CALL fake_clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int error = injected();
    error = error ? error : pocl->clWaitForEvents(count, events);
    return error ? error : wait_for_events(count, events);
}

static cl_int CL_API_CALL fake_clGetEventInfo(cl_event event, INFO)
{
    cl_int error = injected();
    error = error ? error : pocl->clGetEventInfo(event, ASKED);
    if (!error && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = state_of_event(event);
    return error;
}

static cl_int CL_API_CALL fake_clGetEventProfilingInfo(cl_event event, INFO)
{
    cl_int error = pocl->clGetEventProfilingInfo(event, ASKED);
    cl_command_type type = 0;
    cl_ulong start = 0;
    pocl->clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    pocl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (!error && type == CL_COMMAND_NDRANGE_KERNEL && name == CL_PROFILING_COMMAND_END)
        fake_driver.last_launch_nanoseconds = (long long)(*(cl_ulong *)value - start);
    double tick = current_vendor()->nanoseconds_per_tick;
    if (!error && tick > 0)
        *(cl_ulong *)value = (cl_ulong)((double)*(cl_ulong *)value / tick);
    return error;
}

static cl_command_queue CL_API_CALL fake_clCreateCommandQueue(cl_context context, cl_device_id own,
                                                              cl_command_queue_properties properties, cl_int *error)
{
    *error = injected();
    cl_command_queue queue =
        *error ? NULL : pocl->clCreateCommandQueue(context, own ? pocl_device : NULL, properties, error);
    note_queue(queue);
    return relabel(queue);
}

static cl_int CL_API_CALL fake_clGetCommandQueueInfo(cl_command_queue queue, INFO)
{
    cl_int error = injected();
    if (error || name == CL_QUEUE_DEVICE)
        return error ? error : ANSWER(cl_device_id, (cl_device_id)&device);
    return pocl->clGetCommandQueueInfo(queue, ASKED);
}

static cl_int CL_API_CALL fake_clGetContextInfo(cl_context context, INFO)
{
    cl_int error = injected();
    if (error || name == CL_CONTEXT_DEVICES)
        return error ? error : ANSWER(cl_device_id, (cl_device_id)&device);
    return pocl->clGetContextInfo(context, ASKED);
}

static cl_mem CL_API_CALL fake_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                              cl_int *error)
{
    *error = has_fault("full") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : injected();
    return *error ? NULL : relabel(pocl->clCreateBuffer(context, flags, size, host, error));
}

static cl_int CL_API_CALL fake_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, INFO)
{
    cl_int error = has_fault("no-arg-info") ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE : injected();
    return error ? error : pocl->clGetKernelArgInfo(kernel, index, ASKED);
}

/* clang-format off */
CREATE(cl_mem, clCreateImage, (cl_context c, cl_mem_flags f, const cl_image_format *t, const cl_image_desc *d, void *h),
       (c, f, t, d, h))
CREATE(cl_mem, clCreateSubBuffer, (cl_mem m, cl_mem_flags f, cl_buffer_create_type t, const void *r), (m, f, t, r))
CREATE(cl_sampler, clCreateSampler, (cl_context c, cl_bool n, cl_addressing_mode a, cl_filter_mode f), (c, n, a, f))

#define BOX const size_t *o, const size_t *e
#define RECTANGLE cl_mem m, cl_bool b, const size_t *x, BOX, size_t r, size_t s, size_t t, size_t u
ENQUEUE(clEnqueueWriteBuffer, b, (cl_mem m, cl_bool b, size_t o, size_t s, const void *p),
        (m, b || transfer_blocks(p), o, s, p))
ENQUEUE(clEnqueueCopyBuffer, false, (cl_mem a, cl_mem b, size_t x, size_t y, size_t s), (a, b, x, y, s))
ENQUEUE(clEnqueueFillBuffer, false, (cl_mem m, const void *p, size_t n, size_t o, size_t s), (m, p, n, o, s))
ENQUEUE(clEnqueueReadBufferRect, b, (RECTANGLE, void *p), (m, b || transfer_blocks(p), x, o, e, r, s, t, u, p))
ENQUEUE(clEnqueueWriteBufferRect, b, (RECTANGLE, const void *p), (m, b || transfer_blocks(p), x, o, e, r, s, t, u, p))
ENQUEUE(clEnqueueReadImage, b, (cl_mem m, cl_bool b, BOX, size_t r, size_t s, void *p),
        (m, b || transfer_blocks(p), o, e, r, s, p))
ENQUEUE(clEnqueueWriteImage, b, (cl_mem m, cl_bool b, BOX, size_t r, size_t s, const void *p),
        (m, b || transfer_blocks(p), o, e, r, s, p))
ENQUEUE(clEnqueueCopyImage, false, (cl_mem a, cl_mem b, const size_t *x, BOX), (a, b, x, o, e))
ENQUEUE(clEnqueueCopyBufferRect, false,
        (cl_mem a, cl_mem b, const size_t *x, BOX, size_t r, size_t s, size_t t, size_t u), (a, b, x, o, e, r, s, t, u))
ENQUEUE(clEnqueueCopyBufferToImage, false, (cl_mem a, cl_mem b, size_t x, BOX), (a, b, x, o, e))
ENQUEUE(clEnqueueCopyImageToBuffer, false, (cl_mem a, cl_mem b, BOX, size_t x), (a, b, o, e, x))
ENQUEUE(clEnqueueFillImage, false, (cl_mem m, const void *p, BOX), (m, p, o, e))

PASS(clFlush, (cl_command_queue q), (q))
PASS(clSetKernelArg, (cl_kernel k, cl_uint i, size_t s, const void *v), (k, i, s, v))
PASS(clGetImageInfo, (cl_mem m, INFO), (m, ASKED))
PASS(clGetKernelInfo, (cl_kernel k, INFO), (k, ASKED))
PASS(clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, INFO), (k, d ? pocl_device : NULL, ASKED))
PASS(clGetMemObjectInfo, (cl_mem m, INFO), (m, ASKED))
PASS(clGetProgramInfo, (cl_program p, INFO), (p, ASKED))
PASS(clGetSupportedImageFormats,
     (cl_context c, cl_mem_flags f, cl_mem_object_type t, cl_uint n, cl_image_format *l, cl_uint *m), (c, f, t, n, l, m))

COUNT(clReleaseCommandQueue, cl_command_queue, -1)
COUNT(clReleaseContext, cl_context, -1)
COUNT(clReleaseEvent, cl_event, -1)
COUNT(clReleaseKernel, cl_kernel, -1)
COUNT(clReleaseMemObject, cl_mem, -1)
COUNT(clReleaseProgram, cl_program, -1)
COUNT(clReleaseSampler, cl_sampler, -1)
COUNT(clRetainCommandQueue, cl_command_queue, 1)
COUNT(clRetainContext, cl_context, 1)
COUNT(clRetainEvent, cl_event, 1)
COUNT(clRetainMemObject, cl_mem, 1)

#define OVERRIDES(X) \
    X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) X(clCreateImage) \
    X(clCreateKernelsInProgram) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) X(clCreateSampler) \
    X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) X(clEnqueueCopyImage) X(clEnqueueFillBuffer) \
    X(clEnqueueMapBuffer) X(clEnqueueMapImage) X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) \
    X(clEnqueueReadBuffer) X(clEnqueueReadBufferRect) X(clEnqueueReadImage) X(clEnqueueUnmapMemObject) \
    X(clEnqueueWriteBuffer) X(clEnqueueWriteBufferRect) X(clEnqueueWriteImage) X(clFinish) X(clFlush) \
    X(clGetCommandQueueInfo) X(clGetContextInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) \
    X(clGetEventProfilingInfo) X(clGetImageInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) \
    X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) X(clGetPlatformInfo) X(clGetProgramBuildInfo) \
    X(clGetProgramInfo) X(clGetSupportedImageFormats) X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent) \
    X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clReleaseSampler) X(clRetainCommandQueue) \
    X(clRetainContext) X(clRetainEvent) X(clRetainMemObject) X(clSetKernelArg) X(clWaitForEvents) \
    X(clCreateSubBuffer) X(clEnqueueCopyBufferRect) X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImageToBuffer) \
    X(clEnqueueFillImage)
/* clang-format on */

static void override_table(void)
{
    table = *pocl;
#define OVERRIDE(name) table.name = fake_##name;
    OVERRIDES(OVERRIDE)
}

static cl_int CL_API_CALL give_platform(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (capacity > 0)
        platforms[0] = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

#ifdef _WIN32
EXPORT bool fake_driver_replace(cl_icd_dispatch *loader);

bool fake_driver_replace(cl_icd_dispatch *loader)
{
    static cl_icd_dispatch original;
    original = *loader;
    pocl = &original;
    if (pocl->clGetPlatformIDs(1, &pocl_platform, NULL) != CL_SUCCESS)
        return false;
    override_table();
    table.clGetPlatformIDs = give_platform;
    *loader = table;
    return true;
}
#else
static cl_icd_dispatch tagged_table;

static void *as_pointer(function from)
{
    void *pointer;
    memcpy(&pointer, &from, sizeof pointer);
    return pointer;
}

static bool load_pocl(void)
{
    void *library = dlopen(FAKE_POCL, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    function (*extension)(const char *) = NULL;
    memcpy(&extension, &symbol, sizeof symbol);
    clIcdGetPlatformIDsKHR_fn list = extension ? (clIcdGetPlatformIDsKHR_fn)extension("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || list(1, &pocl_platform, NULL) != CL_SUCCESS)
        return false;
    pocl = imitate(((const stand_in *)pocl_platform)->table);
    override_table();
    offer_cards(&table);
    const uint64_t tag = sizeof(void *) == 4 ? 0x434C3331 : 0x4F50454E434C3331;
    memcpy(&tagged_table.clGetPlatformIDs, &tag, sizeof(void *));
    platform.table = has_fault("icd2") ? &tagged_table : &table;
    return true;
}

static cl_int CL_API_CALL list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    misbehave("crash-listing", "hang-listing");
    if (!pocl && !load_pocl())
        return CL_PLATFORM_NOT_FOUND_KHR;
    return give_platform(capacity, platforms, count);
}

/* The functions that the tests of this fault never call only have to exist. */
static void *CL_API_CALL function_for_platform(cl_platform_id own, const char *name)
{
    (void)own;
#define FIND(wanted)                \
    if (strcmp(name, #wanted) == 0) \
        return as_pointer((function)fake_##wanted);
    OVERRIDES(FIND)
    return as_pointer(abort);
}

EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0 && has_fault("icd2"))
        return as_pointer((function)function_for_platform);
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return as_pointer((function)fake_clGetPlatformInfo);
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? as_pointer((function)list_platforms) : NULL;
}
#endif
