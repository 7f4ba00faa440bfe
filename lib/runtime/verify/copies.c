#include "runtime/verify/copies.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"
#include "runtime/image/image.h"
#include "runtime/verify/verifier.h"

#include <inttypes.h>

enum {
    /* A kernel that strays a little past its buffer does no harm on a GPU, and should not on the host either. */
    MIN_MARGIN_BYTES = 16 << 10,
    MAX_MARGIN_BYTES = 1 << 20,
    SNAPSHOTS = 4,
    MEMORY_SHARE = 2 /* The snapshots leave the application at least half of the machine's memory. */
};

/* An argument's bytes on the device, counted as a kn_buffer's `root` and `start` count them. */
typedef struct span {
    cl_mem root;
    uint64_t start;
    uint64_t end;
} span;

static span span_of(const kiln_arg *arg)
{
    if (arg->kind == KILN_ARG_IMAGE) {
        const kiln_image_info *info = kiln_image_describe(arg->as.image);
        return (span){kn_image_memory(arg->as.image), 0,
                      info->extent[0] * info->extent[1] * info->extent[2] * kiln_pixel_size(info->format)};
    }
    const kn_buffer *buffer = arg->kind == KILN_ARG_BUFFER ? kn_handle_object(arg->as.buffer) : NULL;
    return buffer ? (span){buffer->root, buffer->start, buffer->start + buffer->bytes} : (span){0};
}

static bool overlap(span a, span b)
{
    return a.root == b.root && KN_MAX(a.start, b.start) < KN_MIN(a.end, b.end);
}

static span region_around(const kn_copies *copies, span region)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < copies->count; i++) {
            span other = span_of(&copies->args[i]);
            if (overlap(region, other) && (other.start < region.start || other.end > region.end)) {
                region = (span){region.root, KN_MIN(region.start, other.start), KN_MAX(region.end, other.end)};
                has_grown = true;
            }
        }
    }
    return region;
}

/* Returns the size of a snapshot. An empty buffer lies in the first margin. */
static uint64_t lay_out(const kn_copies *copies)
{
    uint64_t end = MIN_MARGIN_BYTES;
    for (size_t leader = 0; leader < copies->count; leader++) {
        span region = region_around(copies, span_of(&copies->args[leader]));
        uint64_t bytes = region.end - region.start;
        if (bytes == 0 || copies->places[leader].bytes > 0)
            continue;
        uint64_t margin = KN_MIN(KN_MAX(bytes, MIN_MARGIN_BYTES), MAX_MARGIN_BYTES);
        uint64_t start = kn_round_up(end + margin, HOST_ALIGNMENT);
        for (size_t i = leader; i < copies->count; i++) {
            span own = span_of(&copies->args[i]);
            if (overlap(region, own))
                copies->places[i] = (kn_place){.offset = (size_t)(start + own.start - region.start),
                                               .bytes = (size_t)(own.end - own.start),
                                               .leader = leader,
                                               .region_offset = (size_t)start,
                                               .region_bytes = (size_t)bytes};
        }
        end = start + bytes + margin;
    }
    return kn_round_up(end, HOST_ALIGNMENT);
}

kiln_status kn_copies_make(kn_copies *copies, const host_kernel *code, const kiln_arg *args)
{
    *copies = (kn_copies){.args = args, .count = code->parameter_count};
    KILN_TRY(KN_NEW(copies->places, copies->count));
    uint64_t bytes = lay_out(copies);
    for (size_t i = 0; i < copies->count; i++) {
        host_takes takes = code->parameters[i].takes;
        copies->places[i].is_written =
            copies->places[i].bytes > 0 && takes != HOST_TAKES_CONSTANT_BUFFER && takes != HOST_TAKES_READ_ONLY_IMAGE;
    }
    if (bytes > KN_MIN(kn_memory_bytes(), SIZE_MAX) / MEMORY_SHARE / SNAPSHOTS)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: %d copies of %" PRIu64 " bytes are too much",
                       SNAPSHOTS, bytes);
    copies->bytes = (size_t)bytes;
    unsigned char **snapshots[SNAPSHOTS] = {&copies->before, &copies->device, &copies->host, &copies->varied};
    for (size_t i = 0; i < SNAPSHOTS; i++) {
        unsigned char *block = kn_blocks_add(&copies->blocks, kn_allocate(bytes + HOST_ALIGNMENT, 1));
        if (!block)
            return KILN_ERR_OUT_OF_MEMORY;
        *snapshots[i] = block + (0 - (uintptr_t)block) % HOST_ALIGNMENT;
    }
    return KILN_OK;
}

void kn_copies_release(kn_copies *copies)
{
    kn_blocks_free(&copies->blocks);
    free(copies->places);
}

static kiln_status read_argument(kn_queue *queue, unsigned char *snapshot, const kn_place *place, const kiln_arg *arg)
{
    if (arg->kind == KILN_ARG_BUFFER)
        return kiln_verify_read(queue->self, snapshot + place->offset, arg->as.buffer, 0, place->bytes);
    const uint64_t *extent = kiln_image_describe(arg->as.image)->extent;
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "copy an image to verify");
    cl_int error = queue->context->cl->clEnqueueReadImage(
        queue->handle, kn_image_memory(arg->as.image), CL_FALSE, (const size_t[]){0, 0, 0},
        (const size_t[]){(size_t)extent[0], (size_t)extent[1], (size_t)extent[2]}, 0, 0, snapshot + place->offset, 0,
        NULL, event);
    return kn_verify_await_read(&command, queue, error);
}

kiln_status kn_copies_read_before(const kn_copies *copies, kn_queue *queue)
{
    for (size_t i = 0; i < copies->count; i++)
        if (copies->places[i].bytes > 0)
            KILN_TRY(read_argument(queue, copies->before, &copies->places[i], &copies->args[i]));
    return KILN_OK;
}

kiln_status kn_copies_read_device(const kn_copies *copies, kn_queue *queue, const kiln_arg *args)
{
    for (size_t i = 0; i < copies->count; i++)
        if (copies->places[i].is_written)
            KILN_TRY(read_argument(queue, copies->device, &copies->places[i], &args[i]));
    return KILN_OK;
}

static kiln_status make_buffer(kn_stand_ins *made, const kn_copies *copies, kn_queue *queue, size_t index)
{
    const kn_place *place = &copies->places[index];
    kiln_buffer **region = &made->regions[place->leader];
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = copies->before + place->region_offset;
    if (!*region)
        KILN_TRY(kiln_buffer_create(queue->context, region, place->region_bytes, &params));
    made->args[index].as.buffer = *region;
    if (place->bytes == place->region_bytes)
        return KILN_OK;
    return kiln_buffer_create_view(*region, &made->args[index].as.buffer, place->offset - place->region_offset,
                                   place->bytes);
}

static kiln_status make_image(kn_stand_ins *made, const kn_copies *copies, kn_queue *queue, size_t index)
{
    const kn_place *place = &copies->places[index];
    kiln_image **image = &made->args[index].as.image;
    if (place->leader != index) {
        *image = made->args[place->leader].as.image;
        return KILN_OK;
    }
    const kiln_image_info *info = kiln_image_describe(copies->args[index].as.image);
    const uint64_t *extent = info->extent;
    kiln_image_params params = KILN_IMAGE_PARAMS_INIT;
    params.access = info->access;
    KILN_TRY(info->axes == 1 ? kiln_image_create_1d(queue->context, image, info->format, extent[0], &params)
             : info->axes == 2
                 ? kiln_image_create_2d(queue->context, image, info->format, extent[0], extent[1], &params)
                 : kiln_image_create_3d(queue->context, image, info->format, extent[0], extent[1], extent[2], &params));
    return kiln_image_write_async(queue->self, *image, NULL, copies->before + place->offset, KILN_PITCH_TIGHT,
                                  KILN_PITCH_TIGHT);
}

kiln_status kn_stand_ins_make(kn_stand_ins *made, const kn_copies *copies, kn_queue *queue)
{
    made->regions = kn_allocate(copies->count, sizeof(kiln_buffer *));
    if (!made->regions)
        return KILN_ERR_OUT_OF_MEMORY;
    KILN_TRY(KN_NEW(made->args, copies->count));
    for (size_t i = 0; i < copies->count; i++) {
        bool is_image = copies->args[i].kind == KILN_ARG_IMAGE;
        made->args[i] = copies->places[i].bytes == 0 ? copies->args[i]
                        : is_image                   ? kiln_arg_image(NULL)
                                                     : kiln_arg_buffer(NULL);
        if (copies->places[i].bytes > 0)
            KILN_TRY((is_image ? make_image : make_buffer)(made, copies, queue, i));
    }
    return KILN_OK;
}

void kn_stand_ins_release(kn_stand_ins *made, const kn_copies *copies)
{
    for (size_t i = 0; made->args && i < copies->count; i++) {
        if (copies->places[i].bytes > 0 && made->args[i].kind == KILN_ARG_IMAGE)
            kiln_image_destroy(&made->args[i].as.image);
        else if (copies->places[i].bytes > 0)
            kiln_buffer_destroy(&made->args[i].as.buffer);
        kiln_buffer_destroy(&made->regions[i]);
    }
    free(made->args);
    free(made->regions);
}
