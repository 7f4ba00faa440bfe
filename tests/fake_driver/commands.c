/* Commands and their events: those that are refused, those that fail unseen, and those that give wrong bytes. */
#include "clock.h"
#include "parts.h"

#include <stdlib.h>
#include <time.h>

static fate begin_command(cl_command_queue queue, bool blocking)
{
    cl_int error = injected();
    return error ? (fate){error, CL_COMPLETE} : fate_of_command(queue, blocking);
}

static cl_int end_command(fate decided, cl_int error, cl_event *event)
{
    if (error == CL_SUCCESS && event) {
        note_event(relabel(*event), decided.state);
        clock_forget(*event);
    }
    return error;
}

/* A marker stands in for a command that is not to run. */
#define RUN(decided, call)                                                                        \
    end_command(decided,                                                                          \
                (decided).error   ? (decided).error                                               \
                : (decided).state ? pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event) \
                                  : (call),                                                       \
                event)

#define ENQUEUE(name, blocking, parameters, arguments)                                            \
    static cl_int CL_API_CALL fake_##name(cl_command_queue queue, LIST parameters, cl_uint count, \
                                          const cl_event *waits, cl_event *event)                 \
    {                                                                                             \
        fate decided = begin_command(queue, blocking);                                            \
        return RUN(decided, pocl->name(queue, LIST arguments, count, waits, event));              \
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

/* It does not count towards FAKE_LAST_LAUNCH, so that a test's count is the same whether or not Kiln measures. */
static cl_int launch_measurement(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *items,
                                 cl_uint count, const cl_event *waits, cl_event *event)
{
    fate decided = begin_command(queue, false);
    cl_int error = end_command(
        decided, decided.error ? decided.error : pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event), event);
    double all_items = 1;
    for (cl_uint axis = 0; axis < axes; axis++)
        all_items *= (double)items[axis];
    if (!error)
        clock_note_launch(queue, kernel, all_items, event ? *event : NULL);
    return error;
}

static cl_int CL_API_CALL fake_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                                      const size_t *offset, const size_t *items, const size_t *group,
                                                      cl_uint count, const cl_event *waits, cl_event *event)
{
    static atomic_long launches;
    if (clock_is_measuring(kernel))
        return launch_measurement(queue, kernel, axes, items, count, waits, event);
    const char *last_launch = getenv("FAKE_LAST_LAUNCH");
    if (last_launch && launches++ == strtol(last_launch, NULL, 10)) {
        misbehave("crash-launching", "hang-launching");
        fake_driver->lost = true;
    }
    double start = now();
    fate decided = begin_command(queue, false);
    /* A kernel that lacks its input could index anywhere, so after a failed command none runs, and none says so. */
    bool follows_failure = fake_driver->failing_command && fake_driver->commands > fake_driver->failing_command;
    cl_int error = RUN(decided, follows_failure ? pocl->clEnqueueMarkerWithWaitList(queue, count, waits, event)
                                                : pocl->clEnqueueNDRangeKernel(queue, kernel, axes, offset, items,
                                                                               group, count, waits, event));
    cl_mem scribbled = (cl_mem)fake_driver->scribbled; /* NOLINT(performance-no-int-to-ptr) */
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

static bool spoils_maps(void)
{
    return has_fault("blank-maps") || has_fault("striped-maps");
}

static void spoil_map(void *mapped, size_t size)
{
    if (has_fault("blank-maps"))
        memset(mapped, 0, size / 4);
    else
        for (size_t i = 0; i < size / sizeof(float); i++)
            ((float *)mapped)[i] *= i % 4 < 2 ? 1.0F : 4.0F;
}

static bool spoils_reads(void)
{
    return has_fault("wrong") || has_fault("garbled");
}

static void spoil_read(unsigned char *bytes, size_t size)
{
    if (has_fault("wrong"))
        bytes[size / 2] ^= 1;
    for (size_t i = 0; i < 8 && size >= 8 && has_fault("garbled"); i++)
        bytes[size / 2 - 4 + i] ^= 0x10;
}

/* An isolated driver is never asked to block, and gets the map of a small buffer as a read, and its end as a write.
 * So there, a read of what the host has written is taken for a map. */
static cl_int CL_API_CALL fake_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                   size_t offset, size_t size, void *to, cl_uint count,
                                                   const cl_event *waits, cl_event *event)
{
    bool is_map = is_isolated && was_written(buffer);
    bool is_wrong_read = (blocking || is_isolated) && !is_map && spoils_reads();
    bool is_wrong_map = is_map && spoils_maps();
    fate decided = begin_command(queue, blocking);
    bool blocks = blocking || is_wrong_read || is_wrong_map || transfer_blocks(to);
    cl_int error =
        RUN(decided, pocl->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, count, waits, event));
    if (!error && is_wrong_read)
        spoil_read(to, size);
    if (!error && is_wrong_map)
        spoil_map(to, size);
    return error;
}

static cl_int CL_API_CALL fake_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                    size_t offset, size_t size, const void *from, cl_uint count,
                                                    const cl_event *waits, cl_event *event)
{
    note_written(buffer, spoils_maps() || spoils_reads());
    fate decided = begin_command(queue, blocking);
    return RUN(decided, pocl->clEnqueueWriteBuffer(queue, buffer, blocking || transfer_blocks(from), offset, size, from,
                                                   count, waits, event));
}

/* A map or an unmap that is to fail still takes place, so that they stay in pairs. */
static void *CL_API_CALL fake_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                                 cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                                                 const cl_event *waits, cl_event *event, cl_int *error)
{
    bool is_wrong = flags == CL_MAP_READ && spoils_maps();
    fate decided = begin_command(queue, blocking);
    *error = decided.error;
    void *mapped = *error ? NULL
                          : pocl->clEnqueueMapBuffer(queue, buffer, blocking || is_wrong, flags, offset, size, count,
                                                     waits, event, error);
    end_command(decided, *error, event);
    cl_mem_flags placement = 0;
    pocl->clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof placement, &placement, NULL);
    if (mapped && placement & CL_MEM_ALLOC_HOST_PTR)
        note_page_locked(mapped, size);
    if (mapped && is_wrong)
        spoil_map(mapped, size);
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
    if (fake_driver->failing_waits > 0 && fake_driver->failing_waits-- > 0)
        return fake_driver->failure;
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
        fake_driver->last_launch_nanoseconds = (long long)(*(cl_ulong *)value - start);
    if (!error && clock_time_of(event, name))
        *(cl_ulong *)value = clock_time_of(event, name);
    if (!error && has_fault("constant-times"))
        *(cl_ulong *)value = name - CL_PROFILING_COMMAND_QUEUED;
    double tick = current_vendor()->nanoseconds_per_tick;
    if (!error && tick > 0)
        *(cl_ulong *)value = (cl_ulong)((double)*(cl_ulong *)value / tick);
    return error;
}

/* clang-format off */
#define BOX const size_t *o, const size_t *e
#define RECTANGLE cl_mem m, cl_bool b, const size_t *x, BOX, size_t r, size_t s, size_t t, size_t u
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
/* clang-format on */

void override_commands(cl_icd_dispatch *table)
{
    OVERRIDE(clEnqueueBarrierWithWaitList);
    OVERRIDE(clEnqueueCopyBuffer);
    OVERRIDE(clEnqueueCopyBufferRect);
    OVERRIDE(clEnqueueCopyBufferToImage);
    OVERRIDE(clEnqueueCopyImage);
    OVERRIDE(clEnqueueCopyImageToBuffer);
    OVERRIDE(clEnqueueFillBuffer);
    OVERRIDE(clEnqueueFillImage);
    OVERRIDE(clEnqueueMapBuffer);
    OVERRIDE(clEnqueueMapImage);
    OVERRIDE(clEnqueueMarkerWithWaitList);
    OVERRIDE(clEnqueueNDRangeKernel);
    OVERRIDE(clEnqueueReadBuffer);
    OVERRIDE(clEnqueueReadBufferRect);
    OVERRIDE(clEnqueueReadImage);
    OVERRIDE(clEnqueueUnmapMemObject);
    OVERRIDE(clEnqueueWriteBuffer);
    OVERRIDE(clEnqueueWriteBufferRect);
    OVERRIDE(clEnqueueWriteImage);
    OVERRIDE(clFinish);
    OVERRIDE(clFlush);
    OVERRIDE(clGetEventInfo);
    OVERRIDE(clGetEventProfilingInfo);
    OVERRIDE(clWaitForEvents);
}
