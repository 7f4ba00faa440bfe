/* Copies and fills on the host device. Each is of a box of bytes, which threads share in parts of equal size. */
#include "base/arith.h"
#include "base/memory.h"
#include "runtime/host/objects.h"

#include <string.h>

enum {
    PART_BYTES = 64 << 10 /* This is a multiple of every pattern's size. */
};

/* These are about what one core achieves outside its cache. */
static const double seconds_per_byte = 0.1e-9;
static const double seconds_per_row = 5e-9;

typedef struct transfer {
    kn_host_box to;
    kn_host_box from; /* A fill has no `start` here. */
    size_t row_bytes;
    size_t rows;
    uint64_t bytes;
    uint64_t part_bytes;
    bool is_one_value;
    unsigned char pattern[HOST_ALIGNMENT];
} transfer;

static void fill_row(unsigned char *to, size_t bytes, const transfer *task)
{
    if (task->is_one_value) {
        memset(to, task->pattern[0], bytes);
        return;
    }
    /* The compiler keeps a private copy in registers. */
    unsigned char pattern[sizeof task->pattern];
    memcpy(pattern, task->pattern, sizeof pattern);
    for (; bytes >= sizeof pattern; bytes -= sizeof pattern, to += sizeof pattern)
        memcpy(to, pattern, sizeof pattern);
    memcpy(to, task->pattern, bytes);
}

static unsigned char *row_in(const kn_host_box *box, size_t row, size_t slice)
{
    return box->start + slice * box->slice_pitch + row * box->row_pitch;
}

static cl_int run_transfer(void *given, kn_host_scratch *scratch, uint64_t first, uint64_t end)
{
    KN_IGNORE(scratch);
    const transfer *task = given;
    uint64_t at = first * task->part_bytes;
    uint64_t left = KN_MIN(end * task->part_bytes, task->bytes) - at;
    size_t column = (size_t)(at % task->row_bytes);
    size_t row = (size_t)(at / task->row_bytes % task->rows);
    size_t slice = (size_t)(at / task->row_bytes / task->rows);
    while (left > 0) {
        size_t bytes = (size_t)KN_MIN(left, task->row_bytes - column);
        if (task->from.start)
            memmove(row_in(&task->to, row, slice) + column, row_in(&task->from, row, slice) + column, bytes);
        else
            fill_row(row_in(&task->to, row, slice) + column, bytes, task);
        left -= bytes;
        column = 0;
        if (++row == task->rows) {
            row = 0;
            slice++;
        }
    }
    return CL_SUCCESS;
}

static void end_transfer(void *given, double seconds)
{
    KN_IGNORE(seconds);
    const transfer *task = given;
    kn_host_memory_release(task->to.memory);
    kn_host_memory_release(task->from.memory);
}

static kn_host_box with_pitches(kn_host_box box, const size_t extent[3])
{
    box.row_pitch = box.row_pitch ? box.row_pitch : extent[0];
    box.slice_pitch = box.slice_pitch ? box.slice_pitch : box.row_pitch * extent[1];
    return box;
}

static bool is_packed(const kn_host_box *box, const size_t extent[3])
{
    return (extent[1] == 1 || box->row_pitch == extent[0]) &&
           (extent[2] == 1 || box->slice_pitch == extent[0] * extent[1]);
}

static transfer describe(kn_host_box to, kn_host_box from, const size_t extent[3])
{
    transfer task = {.to = with_pitches(to, extent),
                     .from = with_pitches(from, extent),
                     .row_bytes = extent[0],
                     .rows = extent[1],
                     .bytes = (uint64_t)extent[0] * extent[1] * extent[2],
                     .part_bytes = PART_BYTES};
    if (is_packed(&task.to, extent) && is_packed(&task.from, extent)) {
        task.row_bytes = (size_t)task.bytes;
        /* A wrapped buffer may be read into another place in its own memory, which takes one move. */
        if (from.start && kn_magnitude((intptr_t)((uintptr_t)to.start - (uintptr_t)from.start)) < task.bytes)
            task.part_bytes = task.bytes;
    }
    return task;
}

static cl_int enqueue(const kn_host_request *request, const transfer *task)
{
    cl_event command = kn_host_command_create(request, sizeof *task);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    *(transfer *)command->task = *task;
    kn_host_memory_retain(task->to.memory);
    kn_host_memory_retain(task->from.memory);
    double bytes = (double)task->bytes;
    command->work =
        (kn_host_work){.run = run_transfer,
                       .end = end_transfer,
                       .parts = kn_divide_up(task->bytes, task->part_bytes),
                       .expected_seconds = bytes * (seconds_per_byte + seconds_per_row / (double)task->row_bytes)};
    return kn_host_enqueue(request, command);
}

cl_int kn_host_enqueue_copy(const kn_host_request *request, kn_host_box to, kn_host_box from, const size_t extent[3])
{
    const transfer task = describe(to, from, extent);
    if (to.start == from.start && task.to.row_pitch == task.from.row_pitch &&
        task.to.slice_pitch == task.from.slice_pitch)
        return kn_host_enqueue_marker(request);
    return enqueue(request, &task);
}

cl_int kn_host_enqueue_fill(const kn_host_request *request, kn_host_box to, kn_span pattern, const size_t extent[3])
{
    transfer task = describe(to, (kn_host_box){0}, extent);
    for (size_t at = 0; at < sizeof task.pattern; at += pattern.size)
        memcpy(task.pattern + at, pattern.bytes, pattern.size);
    task.is_one_value = memcmp(task.pattern, task.pattern + 1, sizeof task.pattern - 1) == 0;
    return enqueue(request, &task);
}

static kn_host_box row_at(cl_mem buffer, size_t offset)
{
    return (kn_host_box){.memory = buffer, .start = buffer->start + offset};
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem from, cl_bool blocking, size_t offset,
                                      size_t bytes, void *to, cl_uint count, const cl_event *awaited, cl_event *event)
{
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, blocking}, (kn_host_box){.start = to},
                                row_at(from, offset), (size_t[]){bytes, 1, 1});
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset, size_t bytes,
                                       const void *from, cl_uint count, const cl_event *awaited, cl_event *event)
{
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, blocking}, row_at(to, offset),
                                (kn_host_box){.start = kn_drop_const(from)}, (size_t[]){bytes, 1, 1});
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                      size_t to_offset, size_t bytes, cl_uint count, const cl_event *awaited,
                                      cl_event *event)
{
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, CL_FALSE}, row_at(to, to_offset),
                                row_at(from, from_offset), (size_t[]){bytes, 1, 1});
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t pattern_bytes,
                                      size_t offset, size_t bytes, cl_uint count, const cl_event *awaited,
                                      cl_event *event)
{
    return kn_host_enqueue_fill(&(kn_host_request){queue, count, awaited, event, CL_FALSE}, row_at(to, offset),
                                (kn_span){pattern, pattern_bytes}, (size_t[]){bytes, 1, 1});
}

/* Moves the start of a box to the origin of a rectangle. */
static kn_host_box moved_to(kn_host_box box, const size_t origin[3], const size_t extent[3])
{
    box = with_pitches(box, extent);
    box.start = row_in(&box, origin[1], origin[2]) + origin[0];
    return box;
}

static cl_int CL_API_CALL read_rectangle(cl_command_queue queue, cl_mem from, cl_bool blocking,
                                         const size_t *from_origin, const size_t *to_origin, const size_t *extent,
                                         size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch,
                                         size_t to_slice_pitch, void *to, cl_uint count, const cl_event *awaited,
                                         cl_event *event)
{
    const kn_host_box target = {NULL, to, to_row_pitch, to_slice_pitch};
    const kn_host_box source = {from, from->start, from_row_pitch, from_slice_pitch};
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, blocking},
                                moved_to(target, to_origin, extent), moved_to(source, from_origin, extent), extent);
}

static cl_int CL_API_CALL write_rectangle(cl_command_queue queue, cl_mem to, cl_bool blocking, const size_t *to_origin,
                                          const size_t *from_origin, const size_t *extent, size_t to_row_pitch,
                                          size_t to_slice_pitch, size_t from_row_pitch, size_t from_slice_pitch,
                                          const void *from, cl_uint count, const cl_event *awaited, cl_event *event)
{
    const kn_host_box target = {to, to->start, to_row_pitch, to_slice_pitch};
    const kn_host_box source = {NULL, kn_drop_const(from), from_row_pitch, from_slice_pitch};
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, blocking},
                                moved_to(target, to_origin, extent), moved_to(source, from_origin, extent), extent);
}

static cl_int CL_API_CALL copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                         const size_t *to_origin, const size_t *extent, size_t from_row_pitch,
                                         size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                         cl_uint count, const cl_event *awaited, cl_event *event)
{
    const kn_host_box target = {to, to->start, to_row_pitch, to_slice_pitch};
    const kn_host_box source = {from, from->start, from_row_pitch, from_slice_pitch};
    return kn_host_enqueue_copy(&(kn_host_request){queue, count, awaited, event, CL_FALSE},
                                moved_to(target, to_origin, extent), moved_to(source, from_origin, extent), extent);
}

void kn_host_add_transfer_calls(kn_cl *table)
{
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
}
