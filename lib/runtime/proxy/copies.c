/* The proxy's commands that stay on the device: copies and fills. */
#include "runtime/proxy/objects.h"

#include <string.h>

static kn_side range_at(cl_mem buffer, size_t offset)
{
    return kn_side_at(buffer, (const size_t[3]){offset}, 0, 0);
}

static cl_int copy(cl_command_queue queue, kn_request_kind kind, const cl_mem memories[2], const kn_side sides[2],
                   const size_t extent[3], cl_event *event)
{
    const kn_move move = {.sides = {sides[0], sides[1]}, .extent = {extent[0], extent[1], extent[2]}};
    kn_proxy_memory *const used[] = {(void *)memories[0], (void *)memories[1]};
    return kn_proxy_enqueue(queue, &(kn_order){kind, {&move, sizeof move}, .memories = used, 2}, event);
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                      size_t to_offset, size_t bytes, cl_uint count, const cl_event *waits,
                                      cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_side sides[] = {range_at(from, from_offset), range_at(to, to_offset)};
    return copy(queue, KN_COPY_BUFFER, (cl_mem[]){from, to}, sides, (size_t[]){bytes, 1, 1}, event);
}

static cl_int CL_API_CALL copy_box(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                   const size_t *to_origin, const size_t *extent, size_t from_row_pitch,
                                   size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, cl_uint count,
                                   const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_side sides[] = {kn_side_at(from, from_origin, from_row_pitch, from_slice_pitch),
                             kn_side_at(to, to_origin, to_row_pitch, to_slice_pitch)};
    return copy(queue, KN_COPY_BOX, (cl_mem[]){from, to}, sides, extent, event);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                     const size_t *to_origin, const size_t *extent, cl_uint count,
                                     const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_side sides[] = {kn_side_at(from, from_origin, 0, 0), kn_side_at(to, to_origin, 0, 0)};
    return copy(queue, KN_COPY_IMAGE, (cl_mem[]){from, to}, sides, extent, event);
}

static cl_int CL_API_CALL copy_from_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *origin,
                                          const size_t *extent, size_t offset, cl_uint count, const cl_event *waits,
                                          cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_side sides[] = {kn_side_at(from, origin, 0, 0), range_at(to, offset)};
    return copy(queue, KN_COPY_FROM_IMAGE, (cl_mem[]){from, to}, sides, extent, event);
}

static cl_int CL_API_CALL copy_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                                        const size_t *origin, const size_t *extent, cl_uint count,
                                        const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    const kn_side sides[] = {range_at(from, offset), kn_side_at(to, origin, 0, 0)};
    return copy(queue, KN_COPY_TO_IMAGE, (cl_mem[]){from, to}, sides, extent, event);
}

static cl_int fill(cl_command_queue queue, kn_request_kind kind, cl_mem memory, const size_t origin[3],
                   const size_t extent[3], kn_span pattern, cl_event *event)
{
    kn_fill body = {kn_side_at(memory, origin, 0, 0), {extent[0], extent[1], extent[2]}, pattern.size, {0}};
    if (pattern.size > sizeof body.pattern)
        return CL_INVALID_VALUE;
    memcpy(body.pattern, pattern.bytes, pattern.size);
    kn_proxy_memory *const used = (void *)memory;
    return kn_proxy_enqueue(queue, &(kn_order){kind, {&body, sizeof body}, .memories = &used, 1}, event);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t pattern_bytes,
                                      size_t offset, size_t bytes, cl_uint count, const cl_event *waits,
                                      cl_event *event)
{
    KN_IGNORE(count, waits);
    return fill(queue, KN_FILL_BUFFER, to, (size_t[3]){offset}, (size_t[]){bytes, 1, 1},
                (kn_span){pattern, pattern_bytes}, event);
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem to, const void *color, const size_t *origin,
                                     const size_t *extent, cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    return fill(queue, KN_FILL_IMAGE, to, origin, extent, (kn_span){color, 4 * sizeof(cl_uint)}, event);
}

void kn_proxy_add_copy_calls(kn_cl *table)
{
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueCopyBufferRect = copy_box;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueCopyImageToBuffer = copy_from_image;
    table->clEnqueueCopyBufferToImage = copy_to_image;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueFillImage = fill_image;
}
