#include "lying_child.h"

#include "runtime/proxy/objects.h"
#include "svm/kernel/device.h"

#include <errno.h>

enum {
    MAX_SEGMENTS = 16,
    MAX_SEGMENT_BYTES = 16 << 20,
    MAX_QUEUES = 16,
    MAX_LIE_BYTES = 1 << 16
};

typedef struct served_queue {
    kn_remote outcomes;
    uint64_t count;
} served_queue;

static kn_mutex lock = KN_MUTEX_INIT; /* Guards the child. */
static struct {
    const lie *lies;
    size_t lie_count;
    unsigned passed;
    bool has_lied;
    char svm_status; /* Every problem has this one for ever. */
    kn_control *control;
    uint32_t consumed;
    kn_span segments[MAX_SEGMENTS];
    served_queue queues[MAX_QUEUES];
    size_t queue_count;
} child;

static atomic_uint has_ended;

bool child_has_lied(void)
{
    return child.has_lied;
}

/* Returns whether this decision is a lie, and then replaces the value. */
static bool lies_about(uint64_t *value)
{
    static const uint64_t extremes[] = {0,
                                        1,
                                        3,
                                        1 << 14,
                                        1 << 30,
                                        INT32_MAX,
                                        1u << 31,
                                        UINT32_MAX,
                                        1ull << 32,
                                        1ull << 63,
                                        UINT64_MAX,
                                        -4ull,
                                        -5ull,
                                        -6ull,
                                        -11ull,
                                        -30ull,
                                        0x7fc000007fc00000,
                                        0x7f8000007f800000,
                                        0x3f8000003f800000,
                                        0x7f7fffff7f7fffff};
    const lie *next = child.lies;
    if (child.lie_count == 0 || child.passed++ < kn_load_little(next->passed, 2) % 1024)
        return false;
    *value = next->way % 2 ? kn_load_little(next->value, 8) : extremes[next->value[0] % KN_COUNT_OF(extremes)];
    child.lies++;
    child.lie_count--;
    child.passed = 0;
    return child.has_lied = true;
}

static uint64_t decide(uint64_t truth)
{
    lies_about(&truth);
    return truth;
}

void lying_child_begin(const lie *lies, size_t count)
{
    memset(&child, 0, sizeof child);
    child.lies = lies;
    child.lie_count = count;
    has_ended = false;
    child.svm_status = (char)decide(SVM_CONVERGED);
}

/* Returns NULL unless the bytes are shared, since the application passes on any address that it was given. */
static char *shared_bytes(kn_remote address, size_t size)
{
    for (const kn_span *segment = child.segments; segment < child.segments + MAX_SEGMENTS; segment++) {
        uintptr_t offset = address - (uintptr_t)segment->bytes;
        if (offset < segment->size && size <= segment->size - offset)
            return (char *)kn_drop_const(segment->bytes) + offset;
    }
    return NULL;
}

/* One lie repeats its value over all the bytes, and another changes a single word. */
static void lie_in(char *bytes, size_t size)
{
    uint64_t value = 0;
    if (lies_about(&value))
        for (size_t i = 0; i < KN_MIN(size, MAX_LIE_BYTES); i++)
            bytes[i] = (char)(value >> i % 8 * 8);
    if (size >= 4 && lies_about(&value))
        kn_store_little(bytes + (value >> 32) % (size / 4) * 4, 4, (uint32_t)value);
}

static uint64_t tell(const kn_call *call, const void *truth, size_t size)
{
    char *data = shared_bytes(call->data, call->bytes);
    if (data) {
        memcpy(data, truth, KN_MIN(size, call->bytes));
        lie_in(data, call->bytes);
    }
    return size;
}

static uint64_t tell_number(const kn_call *call, uint64_t number)
{
    const uint64_t numbers[] = {number, number, number};
    return tell(call, numbers, KN_MIN(call->bytes, sizeof numbers));
}

/* A lie picks another of the texts on which Kiln acts. */
static uint64_t tell_text(const kn_call *call, const char *truth)
{
    static const char *const others[] = {KN_HOST_PLATFORM, KN_POCL_PLATFORM, "rusticl", "Apple",     "cl_khr_fp64",
                                         "sampler_t",      "image2d_t",      "thing",   "thing\n* ", ""};
    uint64_t pick = 0;
    const char *text = lies_about(&pick) ? others[pick % KN_COUNT_OF(others)] : truth;
    return tell(call, text, strlen(text) + 1);
}

static uint64_t describe_device(const kn_call *call)
{
    switch (call->name) {
    case CL_DEVICE_NAME:
    case CL_DEVICE_VENDOR:
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
    case CL_DEVICE_OPENCL_C_VERSION:
    case CL_DEVICE_PROFILE:
    case CL_DEVICE_EXTENSIONS:
        return tell_text(call, "OpenCL 1.2");
    case CL_DEVICE_TYPE:
        return tell_number(call, CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return tell_number(call, 8 << 20);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return tell_number(call, 4);
    default:
        return tell_number(call, 1024);
    }
}

static uint64_t describe_argument(const kn_call *call)
{
    if (call->name == CL_KERNEL_ARG_TYPE_NAME || call->name == CL_KERNEL_ARG_NAME)
        return tell_text(call, "int*");
    return tell_number(call, call->name == CL_KERNEL_ARG_ADDRESS_QUALIFIER ? CL_KERNEL_ARG_ADDRESS_GLOBAL
                                                                           : CL_KERNEL_ARG_ACCESS_NONE);
}

static uint64_t create_queue(const kn_call *call)
{
    const kn_queue_plan *plan = (void *)shared_bytes(call->data, sizeof *plan);
    kn_remote outcomes = 0;
    if (plan)
        memcpy(&outcomes, (const char *)plan + offsetof(kn_queue_plan, outcomes), sizeof outcomes);
    child.queues[child.queue_count % MAX_QUEUES] = (served_queue){outcomes, 0};
    return child.queue_count++ % MAX_QUEUES;
}

/* Every program has one kernel, with one argument. */
static uint64_t serve_call(kn_request_kind kind, const kn_call *call)
{
    switch (kind) {
    case KN_ATTACH:
        return call->name;
    case KN_CREATE_QUEUE:
        return create_queue(call);
    case KN_LIST_DEVICES:
    case KN_LIST_KERNELS:
        return tell(call, &(kn_remote){1}, sizeof(kn_remote));
    case KN_LIST_FORMATS:
        return tell(call, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, sizeof(cl_image_format));
    case KN_ASK_PLATFORM:
    case KN_ASK_BUILD:
    case KN_READ_BINARY:
        return tell_text(call, "text");
    case KN_ASK_DEVICE:
        return describe_device(call);
    case KN_ASK_KERNEL:
        return call->name == CL_KERNEL_FUNCTION_NAME ? tell_text(call, "only") : tell_number(call, 1);
    case KN_ASK_ARGUMENT:
        return describe_argument(call);
    case KN_ASK_GROUP:
        return tell_number(call, call->name == CL_KERNEL_COMPILE_WORK_GROUP_SIZE ? 0 : 1024);
    case KN_ASK_MEMORY:
        return tell_number(call, 1);
    default:
        return 1;
    }
}

/* Buffers read as zeros, except for the status of the SVM's problems. */
static void serve_read(const kn_move *move)
{
    size_t size = move->extent[0];
    char *bytes = shared_bytes(move->sides[1].memory, size);
    if (!bytes)
        return;
    memset(bytes, 0, size);
    for (size_t at = 0; size % sizeof(svm_problem) == 0 && at < size; at += sizeof(svm_problem))
        bytes[at + offsetof(svm_problem, status)] = child.svm_status;
    lie_in(bytes, size);
}

/* An outcome that does not count would leave the application waiting for its time limit, so the child then dies. */
static void serve_command(const kn_request *request, const void *body)
{
    if (request->kind == KN_READ_BUFFER || request->kind == KN_MAP)
        serve_read(body);
    served_queue *queue = &child.queues[request->queue % MAX_QUEUES];
    kn_outcome *outcomes = (void *)shared_bytes(queue->outcomes, KN_OUTCOMES * sizeof *outcomes);
    int32_t state = (int32_t)decide(CL_COMPLETE);
    if (!outcomes || queue->outcomes % sizeof(uint64_t) != 0 || state > CL_COMPLETE) {
        has_ended = true;
        return;
    }
    kn_outcome *outcome = &outcomes[queue->count % KN_OUTCOMES];
    uint64_t ticks = decide(0);
    for (int i = 0; i < 3; i++)
        outcome->ticks[i] = ticks << 21 * i;
    outcome->state = state;
    outcome->was_refused = ticks % 2;
    outcome->seal = kn_seal(queue->count++, state, ticks % 2);
}

static void serve_request(void)
{
    struct {
        kn_request request;
        uint64_t body[KN_MAX_REQUEST_BYTES / sizeof(uint64_t)];
    } next;
    next.request.bytes = sizeof next.request;
    for (size_t i = 0; i < sizeof next.request || i < next.request.bytes; i++)
        ((char *)&next)[i] = child.control->ring[child.consumed++ % KN_RING_BYTES];
    child.control->consumed = child.consumed;
    kn_answer answer = {0};
    if (next.request.kind <= KN_LAST_COMMAND)
        serve_command(&next.request, next.body);
    else if (next.request.kind != KN_FLUSH)
        answer.value = decide(serve_call((kn_request_kind)next.request.kind, (const void *)next.body));
    if (next.request.ticket == 0 || has_ended)
        return;
    kn_seat *seat = &child.control->seats[next.request.seat];
    seat->error = answer.error = (int32_t)decide(CL_SUCCESS);
    seat->value = answer.value;
    seat->seal = kn_seal(next.request.ticket, answer.error, answer.value);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_kn_bell_ring(kn_bell bell);
void __wrap_kn_bell_ring(kn_bell bell);
int __wrap_kn_resident_start(kn_resident **resident, const char *path, const char *argument);
void __wrap_kn_resident_send(kn_resident *resident, kn_span bytes);
intptr_t __wrap_kn_resident_process(const kn_resident *resident);
size_t __wrap_kn_resident_relay(kn_resident *resident, bool is_error, char *bytes, size_t capacity);
bool __wrap_kn_resident_await(kn_resident *resident, double seconds);
void __wrap_kn_resident_stop(kn_resident *resident);
kn_child_end __wrap_kn_resident_finish(kn_resident *resident, int noted, char *text, size_t capacity);
void __wrap_kn_resident_destroy(kn_resident *resident);
int __real_kn_shared_create(kn_resident *resident, size_t bytes, void **memory, intptr_t *name);
int __wrap_kn_shared_create(kn_resident *resident, size_t bytes, void **memory, intptr_t *name);

void __wrap_kn_bell_ring(kn_bell bell)
{
    if (bell.rings != &child.control->rings) {
        __real_kn_bell_ring(bell);
        return;
    }
    kn_lock(&lock);
    child.control->is_unattended = true;
    while (!has_ended && child.consumed != child.control->written)
        serve_request();
    kn_unlock(&lock);
    if (has_ended)
        __wrap_kn_resident_stop(NULL);
}

int __wrap_kn_resident_start(kn_resident **resident, const char *path, const char *argument)
{
    KN_IGNORE(path, argument);
    *resident = (void *)&child;
    return 0;
}

void __wrap_kn_resident_send(kn_resident *resident, kn_span bytes)
{
    KN_IGNORE(resident, bytes);
    child.control->is_unattended = true;
}

intptr_t __wrap_kn_resident_process(const kn_resident *resident)
{
    KN_IGNORE(resident);
    return kn_process_id();
}

size_t __wrap_kn_resident_relay(kn_resident *resident, bool is_error, char *bytes, size_t capacity)
{
    KN_IGNORE(resident, is_error, bytes, capacity);
    return 0;
}

bool __wrap_kn_resident_await(kn_resident *resident, double seconds)
{
    KN_IGNORE(resident);
    kn_bell_wait((kn_bell){&has_ended, 0}, 0, seconds);
    return !has_ended;
}

void __wrap_kn_resident_stop(kn_resident *resident)
{
    KN_IGNORE(resident);
    __real_kn_bell_ring((kn_bell){&has_ended, 0});
}

kn_child_end __wrap_kn_resident_finish(kn_resident *resident, int noted, char *text, size_t capacity)
{
    KN_IGNORE(resident, noted);
    snprintf(text, capacity, "ended");
    return KN_CHILD_CRASHED;
}

void __wrap_kn_resident_destroy(kn_resident *resident)
{
    KN_IGNORE(resident);
}

/* Each segment is too small to be detached before the end. The first is the kn_control. */
int __wrap_kn_shared_create(kn_resident *resident, size_t bytes, void **memory, intptr_t *name)
{
    kn_lock(&lock);
    kn_span *segment = child.segments;
    while (segment < child.segments + MAX_SEGMENTS && segment->bytes)
        segment++;
    bool fits = segment < child.segments + MAX_SEGMENTS && bytes < MAX_SEGMENT_BYTES;
    int error = fits ? __real_kn_shared_create(resident, bytes, memory, name) : ENOMEM;
    *name = error ? 0 : (intptr_t)*memory;
    if (!error && child.control)
        *segment = (kn_span){*memory, bytes};
    else if (!error)
        child.control = *memory;
    kn_unlock(&lock);
    return error;
}
/* NOLINTEND(bugprone-reserved-identifier) */
