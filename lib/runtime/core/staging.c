/* OpenCL's only way to get page-locked memory is to map a buffer with CL_MEM_ALLOC_HOST_PTR. */
#include "runtime/core/staging.h"

#include "base/arith.h"
#include "base/memory.h"

enum {
    MIN_BLOCK_BYTES = 1 << 16,
    MAX_IDLE_BYTES = 256 << 20 /* Locking pages is slow, but the system cannot swap them out. */
};

typedef struct kn_staging_block {
    kn_link link;
    cl_mem buffer;
    kn_shared_block *shared;
    void *memory;
    size_t bytes;
} block;

void kn_staging_init(kn_staging *staging)
{
    kn_mutex_init(&staging->lock);
    kn_list_init(&staging->idle);
}

static void destroy_block(kn_staging *staging, block *ended)
{
    const kn_cl *cl = staging->source.cl;
    if (ended->memory) {
        cl->clEnqueueUnmapMemObject(staging->queue, ended->buffer, ended->memory, 0, NULL, NULL);
        cl->clFlush(staging->queue);
    }
    if (ended->buffer)
        cl->clReleaseMemObject(ended->buffer);
    free(ended);
}

static block *create_block(kn_staging *staging, size_t bytes)
{
    const kn_cl *cl = staging->source.cl;
    cl_int error = CL_SUCCESS;
    if (!staging->queue)
        staging->queue = cl->clCreateCommandQueue(staging->source.context, staging->source.device, 0, &error);
    block *made = staging->queue ? kn_allocate(1, sizeof *made) : NULL;
    if (!made)
        return NULL;
    made->bytes = bytes;
    made->buffer =
        cl->clCreateBuffer(staging->source.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
    if (made->buffer)
        made->memory = cl->clEnqueueMapBuffer(staging->queue, made->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                              bytes, 0, NULL, NULL, &error);
    if (made->memory)
        return made;
    destroy_block(staging, made);
    return NULL;
}

/* The heap keeps its own idle blocks. */
static block *take_shared_block(kn_shared_heap *heap, size_t bytes)
{
    block *made = kn_allocate(1, sizeof *made);
    kn_shared_block *shared = made ? kn_shared_take(heap, bytes) : NULL;
    if (!shared) {
        free(made);
        return NULL;
    }
    *made = (block){.shared = shared, .memory = shared->memory};
    return made;
}

static block *take_block(kn_staging *staging, size_t bytes)
{
    if (staging->source.heap)
        return take_shared_block(staging->source.heap, bytes);
    kn_lock(&staging->lock);
    block *best = NULL;
    for (block *idle = kn_list_first(&staging->idle); idle; idle = kn_list_next(&staging->idle, idle))
        if (idle->bytes >= bytes && (!best || idle->bytes < best->bytes))
            best = idle;
    if (best) {
        kn_list_remove(&best->link);
        staging->idle_bytes -= best->bytes;
    } else {
        best = create_block(staging, KN_MAX(bytes, MIN_BLOCK_BYTES));
    }
    kn_unlock(&staging->lock);
    return best;
}

/* Frees the blocks that have been idle longest. The caller holds the lock. */
static void trim(kn_staging *staging, size_t most_bytes)
{
    block *next = kn_list_first(&staging->idle);
    while (next && staging->idle_bytes > most_bytes) {
        block *oldest = next;
        next = kn_list_next(&staging->idle, oldest);
        kn_list_remove(&oldest->link);
        staging->idle_bytes -= oldest->bytes;
        destroy_block(staging, oldest);
    }
}

/* Returns the block's memory and packs the box, or else returns `host`. */
static void *stage(kn_staging *staging, kn_staged *staged, void *host, kn_box *box)
{
    const kn_box packed = kn_box_packed(box);
    *staged = (kn_staged){take_block(staging, (size_t)kn_box_span(&packed)), NULL, *box};
    if (!staged->block)
        return host;
    *box = packed;
    return staged->block->memory;
}

void *kn_stage_box_write(kn_staging *staging, kn_staged *staged, void *from, kn_box *box)
{
    void *memory = stage(staging, staged, from, box);
    if (staged->block)
        kn_box_copy(memory, box, from, &staged->box);
    return memory;
}

void *kn_stage_box_read(kn_staging *staging, kn_staged *staged, void *to, kn_box *box)
{
    void *memory = stage(staging, staged, to, box);
    staged->read_into = to;
    return memory;
}

bool kn_staged_reads_into(const kn_staged *staged, const void *host, size_t bytes)
{
    if (!staged->read_into)
        return false;
    kn_box addresses = staged->box;
    addresses.offset = (uintptr_t)staged->read_into;
    return kn_box_touches(&addresses, (uintptr_t)host, bytes);
}

void kn_staged_end(kn_staging *staging, kn_staged *staged, bool succeeded)
{
    if (!staged->block)
        return;
    const kn_box packed = kn_box_packed(&staged->box);
    if (succeeded && staged->read_into)
        kn_box_copy(staged->read_into, &staged->box, staged->block->memory, &packed);
    if (staging->source.heap) {
        kn_shared_give(staging->source.heap, staged->block->shared);
        free(staged->block);
        return;
    }
    kn_lock(&staging->lock);
    kn_list_append(&staging->idle, &staged->block->link);
    staging->idle_bytes += staged->block->bytes;
    trim(staging, MAX_IDLE_BYTES);
    kn_unlock(&staging->lock);
}

void kn_staging_release(kn_staging *staging)
{
    trim(staging, 0);
    if (staging->queue) {
        staging->source.cl->clFinish(staging->queue);
        staging->source.cl->clReleaseCommandQueue(staging->queue);
    }
    kn_mutex_destroy(&staging->lock);
}
