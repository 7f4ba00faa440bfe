/* The dry device's platform, contexts, queues and events. A command is carried out as it is queued, but its event is
 * complete only once a wait has covered it, as if the host were infinitely fast. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_NANOSECOND = 1000000000,
    POLLS_IN_A_WAIT = 1000 /* If the thread that queues asks about one event this often, it is waiting for it. */
};

/* A queue is never freed, since its events may outlast it. */
struct _cl_command_queue { /* NOLINT(bugprone-reserved-identifier) */
    object head;
    cl_command_queue_properties properties;
    uint64_t commands;
    _Atomic uint64_t complete;
    uint64_t last_launch;
    cl_ulong nanoseconds;
};

struct _cl_event { /* NOLINT(bugprone-reserved-identifier) */
    object head;
    cl_command_queue queue;
    uint64_t number;
    uint64_t last_launch;
    cl_ulong start;
    cl_ulong end;
    int polls;
};

static cl_icd_dispatch table;
static _Thread_local bool has_queued;
static object platform = {&table, 1};

void dry_fail(const char *reason)
{
    fprintf(stderr, "the dry device: %s\n", reason);
    abort();
}

void *dry_allocate(size_t bytes)
{
    void *memory = aligned_alloc(128, (bytes + 127) / 128 * 128);
    if (!memory)
        dry_fail("there is no memory");
    return memset(memory, 0, bytes);
}

void *dry_object(size_t bytes, cl_int *error)
{
    object *made = dry_allocate(bytes);
    made->table = &table;
    made->references = 1;
    if (error)
        *error = CL_SUCCESS;
    return made;
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id own, INFO)
{
    (void)own;
    return ANSWER_TEXT(name == CL_PLATFORM_VERSION      ? "OpenCL 1.2 dry"
                       : name == CL_PLATFORM_PROFILE    ? "FULL_PROFILE"
                       : name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                                        : "Fake");
}

static cl_int CL_API_CALL get_devices(cl_platform_id own, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                                      cl_uint *count)
{
    (void)type;
    (void)capacity;
    devices[0] = (cl_device_id)own;
    *count = 1;
    return CL_SUCCESS;
}

/* The imitation answers the rest. */
static cl_int CL_API_CALL get_device_info(cl_device_id device, INFO)
{
    (void)device;
    switch (name) {
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 1.2 dry");
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER_TEXT("OpenCL C 1.2 dry");
    case CL_DEVICE_PROFILE:
        return ANSWER_TEXT("FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT("cl_khr_byte_addressable_store cl_khr_fp64");
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return ANSWER(cl_uint, 1024);
    case CL_DEVICE_ADDRESS_BITS:
        return ANSWER(cl_uint, 64);
    case CL_DEVICE_IMAGE_SUPPORT:
        return ANSWER(cl_bool, CL_FALSE);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
        return ANSWER(cl_bool, CL_TRUE);
    default:
        return CL_INVALID_VALUE;
    }
}

static void *CL_API_CALL find_extension(cl_platform_id own, const char *name)
{
    (void)own;
    (void)name;
    return NULL;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *user, cl_int *error)
{
    (void)properties;
    (void)count;
    (void)devices;
    (void)notify;
    (void)user;
    return dry_object(sizeof(object), error);
}

static cl_int CL_API_CALL keep_context(cl_context context)
{
    (void)context;
    return CL_SUCCESS;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties, cl_int *error)
{
    (void)context;
    (void)device;
    cl_command_queue queue = dry_object(sizeof *queue, error);
    queue->properties = properties;
    queue->nanoseconds = FIRST_NANOSECOND;
    return queue;
}

static cl_int CL_API_CALL get_queue_info(cl_command_queue queue, INFO)
{
    return name == CL_QUEUE_PROPERTIES ? ANSWER(cl_command_queue_properties, queue->properties) : CL_INVALID_VALUE;
}

static cl_int CL_API_CALL keep_queue(cl_command_queue queue)
{
    (void)queue;
    return CL_SUCCESS;
}

/* A wait is logged only if it leaves the device with no launch to run. */
static void wait_for(cl_command_queue queue, uint64_t number, uint64_t last_launch)
{
    if (last_launch > queue->complete && last_launch == queue->last_launch)
        printf("{\"wait\": true}\n");
    if (number > queue->complete)
        queue->complete = number;
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    wait_for(queue, queue->commands, queue->last_launch);
    return CL_SUCCESS;
}

cl_int dry_command(cl_command_queue queue, double seconds, bool is_launch, bool blocks, cl_event *event)
{
    cl_ulong start = queue->nanoseconds;
    queue->nanoseconds += (cl_ulong)(1e9 * seconds);
    queue->commands++;
    has_queued = true;
    if (is_launch)
        queue->last_launch = queue->commands;
    if (event) {
        *event = dry_object(sizeof(struct _cl_event), NULL);
        (*event)->queue = queue;
        (*event)->number = queue->commands;
        (*event)->last_launch = queue->last_launch;
        (*event)->start = start;
        (*event)->end = queue->nanoseconds;
    }
    return blocks ? finish(queue) : CL_SUCCESS;
}

static cl_int CL_API_CALL mark(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    (void)count;
    (void)waits;
    return dry_command(queue, 0, false, false, event);
}

static cl_int CL_API_CALL wait_for_all(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++)
        wait_for(events[i]->queue, events[i]->number, events[i]->last_launch);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_event_info(cl_event event, INFO)
{
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return CL_INVALID_VALUE;
    if (has_queued && ++event->polls == POLLS_IN_A_WAIT)
        wait_for_all(1, &event);
    return ANSWER(cl_int, event->number <= event->queue->complete ? CL_COMPLETE : CL_RUNNING);
}

static cl_int CL_API_CALL get_event_time(cl_event event, INFO)
{
    return ANSWER(cl_ulong, name == CL_PROFILING_COMMAND_END ? event->end : event->start);
}

static cl_int CL_API_CALL retain_event(cl_event event)
{
    event->head.references++;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release_event(cl_event event)
{
    if (--event->head.references == 0)
        free(event);
    return CL_SUCCESS;
}

cl_platform_id dry_platform(void)
{
    table.clGetPlatformInfo = get_platform_info;
    table.clGetDeviceIDs = get_devices;
    table.clGetDeviceInfo = get_device_info;
    table.clGetExtensionFunctionAddressForPlatform = find_extension;
    table.clCreateContext = create_context;
    table.clRetainContext = table.clReleaseContext = keep_context;
    table.clCreateCommandQueue = create_queue;
    table.clGetCommandQueueInfo = get_queue_info;
    table.clRetainCommandQueue = table.clReleaseCommandQueue = table.clFlush = keep_queue;
    table.clFinish = finish;
    table.clEnqueueMarkerWithWaitList = table.clEnqueueBarrierWithWaitList = mark;
    table.clWaitForEvents = wait_for_all;
    table.clGetEventInfo = get_event_info;
    table.clGetEventProfilingInfo = get_event_time;
    table.clRetainEvent = retain_event;
    table.clReleaseEvent = release_event;
    dry_add_memory(&table);
    dry_add_programs(&table);
    dry_add_launches(&table);
    return (cl_platform_id)&platform;
}
