/* Mapping through the proxy. A buffer that lies in shared memory is mapped where it is. For anything else the mapping
 * is a shared block, which is read at first and written back at the end. Either stays valid if the child ends. */
#include "runtime/proxy/objects.h"

typedef struct mapping {
    kn_link link;
    char *memory;
    cl_map_flags flags;
    kn_shared_block *block;  /* This is NULL for a buffer that is mapped where it is. */
    kn_proxy_transfer write; /* What is mapped, as the transfer that writes it back. */
} mapping;

void kn_proxy_mappings_free(kn_proxy_memory *memory)
{
    for (mapping *left = kn_list_first(&memory->mappings), *next = NULL; left; left = next) {
        next = kn_list_next(&memory->mappings, left);
        kn_shared_give(&memory->object.proxy->heap, left->block);
        free(left);
    }
}

cl_int kn_proxy_enqueue_map(cl_command_queue queue, kn_request_kind kind, kn_proxy_memory *buffer, const kn_box *bytes,
                            cl_map_flags flags, bool is_awaited, cl_event *event)
{
    size_t offset = (size_t)bytes->offset;
    const kn_move move = {{{.memory = buffer->object.remote, .origin = {offset}},
                           {.memory = buffer->block->remote + buffer->offset + offset}},
                          {(size_t)kn_box_span(bytes), 1, 1},
                          1,
                          flags};
    const kn_order order = {kind, {&move, sizeof move}, .memories = &buffer, 1, .is_awaited = is_awaited};
    return kn_proxy_enqueue(queue, &order, event);
}

static kn_box range_of(const mapping *mapped)
{
    size_t bytes = mapped->write.extent[0];
    return (kn_box){bytes, 1, 1, mapped->write.place.origin[0], bytes, bytes};
}

static bool begin_in_place(kn_proxy_memory *buffer)
{
    kn_proxy_memory *root = kn_root_of(buffer);
    kn_lock(&root->object.proxy->lock);
    bool can = root->block && !root->has_direct_transfer;
    root->maps_in_place += can;
    kn_unlock(&root->object.proxy->lock);
    return can;
}

static void end_in_place(kn_proxy_memory *buffer)
{
    kn_lock(&buffer->object.proxy->lock);
    kn_root_of(buffer)->maps_in_place--;
    kn_unlock(&buffer->object.proxy->lock);
}

static cl_int map_in_place(cl_command_queue queue, mapping *made, cl_event *event)
{
    kn_proxy_memory *buffer = made->write.memory;
    const kn_box range = range_of(made);
    made->memory = buffer->block->memory + buffer->offset + range.offset;
    return kn_proxy_enqueue_map(queue, KN_MAP, buffer, &range, made->flags, true, event);
}

static cl_int map_to_block(cl_command_queue queue, mapping *made, cl_event *event)
{
    kn_proxy *proxy = kn_object_of(queue)->proxy;
    kn_proxy_transfer read = made->write;
    read.kind = read.kind == KN_WRITE_IMAGE ? KN_READ_IMAGE : KN_READ_BUFFER;
    made->block = kn_shared_take(&proxy->heap, kn_transfer_bytes(&read));
    if (!made->block)
        return kn_proxy_shortage(proxy);
    made->memory = made->block->memory;
    if (made->flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return kn_proxy_enqueue(queue, &(kn_order){.kind = KN_MARKER, .is_awaited = true}, event);
    return kn_proxy_enqueue_transfer(queue, &read, made->block->remote, (kn_order){.is_awaited = true}, event);
}

/* Kiln's maps all block, and take an event. */
static void *map(cl_command_queue queue, const kn_proxy_transfer *write, cl_map_flags flags, cl_event *event,
                 cl_int *error)
{
    kn_proxy *proxy = kn_object_of(queue)->proxy;
    mapping *made = malloc(sizeof *made);
    *error = CL_OUT_OF_HOST_MEMORY;
    if (!made)
        return NULL;
    *made = (mapping){.flags = flags, .write = *write};
    bool is_in_place = begin_in_place(write->memory);
    *error = (is_in_place ? map_in_place : map_to_block)(queue, made, event);
    if (*error == CL_SUCCESS)
        *error = kn_proxy_await_own(queue, event);
    if (*error != CL_SUCCESS) {
        if (is_in_place)
            end_in_place(write->memory);
        kn_shared_give(&proxy->heap, made->block);
        free(made);
        return NULL;
    }
    /* What could not be read must not be written back. */
    made->flags = kn_event_of(*event)->state == CL_COMPLETE ? flags : CL_MAP_READ;
    char *memory = made->memory;
    kn_lock(&proxy->lock);
    kn_list_append(&write->memory->mappings, &made->link);
    kn_unlock(&proxy->lock);
    return memory;
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                    size_t offset, size_t bytes, cl_uint count, const cl_event *waits, cl_event *event,
                                    cl_int *error)
{
    KN_IGNORE(blocking, count, waits);
    const kn_proxy_transfer write = {KN_WRITE_BUFFER, (void *)buffer, {.origin = {offset}}, {bytes, 1, 1}, NULL, 0, 0};
    return map(queue, &write, flags, event, error);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                                   const size_t *origin, const size_t *extent, size_t *row_pitch, size_t *slice_pitch,
                                   cl_uint count, const cl_event *waits, cl_event *event, cl_int *error)
{
    KN_IGNORE(blocking, count, waits);
    const kn_proxy_transfer write = {
        KN_WRITE_IMAGE, (void *)image, kn_side_at(NULL, origin, 0, 0), {extent[0], extent[1], extent[2]}, NULL, 0, 0};
    *row_pitch = write.memory->element_bytes * extent[0];
    if (slice_pitch)
        *slice_pitch = *row_pitch * extent[1];
    return map(queue, &write, flags, event, error);
}

static mapping *take_mapping(kn_proxy_memory *memory, const void *address)
{
    kn_lock(&memory->object.proxy->lock);
    mapping *found = kn_list_first(&memory->mappings);
    while (found && found->memory != address)
        found = kn_list_next(&memory->mappings, found);
    if (found)
        kn_list_remove(&found->link);
    kn_unlock(&memory->object.proxy->lock);
    return found;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *address, cl_uint count,
                                const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    mapping *found = take_mapping((void *)memory, address);
    if (!found)
        return CL_INVALID_VALUE;
    const mapping ended = *found;
    free(found);
    const kn_box range = range_of(&ended);
    if (!ended.block) {
        cl_int error = kn_proxy_enqueue_map(queue, KN_UNMAP, ended.write.memory, &range, ended.flags, false, event);
        end_in_place(ended.write.memory);
        return error;
    }
    if (ended.flags == CL_MAP_READ)
        return kn_proxy_enqueue(queue, &(kn_order){.kind = KN_MARKER, .block = ended.block}, event);
    return kn_proxy_enqueue_transfer(queue, &ended.write, ended.block->remote, (kn_order){.block = ended.block}, event);
}

void kn_proxy_add_map_calls(kn_cl *table)
{
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
}
