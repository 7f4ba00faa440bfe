/* Calls into the child that are waited for. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"

#include <string.h>

/* No true answer is this large, so Kiln never allocates more on the child's word. */
static uint64_t most_bytes(kn_request_kind kind)
{
    return kind == KN_READ_BINARY ? 1 << 30 : kind == KN_ASK_BUILD ? 16 << 20 : 256 << 10;
}

static bool may_compile(kn_request_kind kind)
{
    return (kind >= KN_FROM_SOURCE && kind <= KN_BUILD) || kind == KN_LIST_KERNELS || kind == KN_READ_BINARY ||
           kind == KN_RUN_CLBLAST;
}

cl_int kn_proxy_shortage(const kn_proxy *proxy)
{
    return proxy->channel.has_ended ? KN_CHILD_ENDED : CL_OUT_OF_HOST_MEMORY;
}

static cl_int exchange(const kn_object *via, kn_request_kind kind, const kn_call *call, uint64_t *value)
{
    kn_channel *channel = &via->proxy->channel;
    kn_sitting sitting;
    kn_answer answer;
    if (!kn_channel_sit(channel, &sitting))
        return kn_proxy_shortage(via->proxy);
    sitting.may_compile = may_compile(kind);
    const kn_request request = {.kind = (uint8_t)kind, .platform = via->platform};
    kn_channel_send(channel, &sitting, request, (kn_span){call, sizeof *call}, (kn_span){0});
    if (!kn_channel_await(channel, &sitting, &answer))
        return KN_CHILD_ENDED;
    if (value)
        *value = answer.value;
    return answer.error;
}

cl_int kn_proxy_call(const kn_object *via, kn_request_kind kind, kn_call call, kn_span input, uint64_t *value)
{
    kn_shared_heap *heap = &via->proxy->heap;
    kn_shared_block *block = input.bytes ? kn_shared_take(heap, input.size + 1) : NULL;
    if (input.bytes && !block)
        return kn_proxy_shortage(via->proxy);
    if (block) {
        memcpy(block->memory, input.bytes, input.size);
        block->memory[input.size] = '\0';
        call.data = block->remote;
        call.bytes = input.size;
    }
    cl_int error = exchange(via, kind, &call, value);
    kn_shared_give(heap, block);
    return error;
}

cl_int kn_proxy_ask(const kn_object *via, kn_request_kind kind, kn_call call, kn_query query)
{
    kn_shared_heap *heap = &via->proxy->heap;
    kn_shared_block *block = query.value ? kn_shared_take(heap, query.capacity) : NULL;
    if (query.value && !block)
        return kn_proxy_shortage(via->proxy);
    call.data = block ? block->remote : 0;
    call.bytes = block ? query.capacity : 0;
    uint64_t size = 0;
    cl_int error = exchange(via, kind, &call, &size);
    if (error == CL_SUCCESS && size > most_bytes(kind))
        error = CL_OUT_OF_HOST_MEMORY;
    if (error == CL_SUCCESS && block)
        memcpy(query.value, block->memory, (size_t)KN_MIN(size, query.capacity));
    if (error == CL_SUCCESS && query.size)
        *query.size = (size_t)size;
    kn_shared_give(heap, block);
    return error;
}

void *kn_proxy_new(const kn_object *via, size_t size, cl_int *error)
{
    kn_object *made = calloc(1, size);
    *error = made ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    if (made)
        *made = (kn_object){.proxy = via->proxy, .platform = via->platform};
    return made;
}

void *kn_proxy_create(const kn_object *via, size_t size, kn_request_kind kind, kn_call call, kn_span input,
                      cl_int *error)
{
    kn_object *made = kn_proxy_new(via, size, error);
    uint64_t remote = 0;
    if (made)
        *error = kn_proxy_call(via, kind, call, input, &remote);
    if (!made || *error != CL_SUCCESS) {
        free(made);
        return NULL;
    }
    made->remote = (kn_remote)remote;
    return made;
}

cl_int kn_proxy_release(const kn_object *object, kn_request_kind kind)
{
    return exchange(object, kind, &(kn_call){.subject = object->remote}, NULL);
}
