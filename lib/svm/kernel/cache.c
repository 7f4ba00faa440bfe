#include "svm/kernel/cache.h"

enum {
    AUTO_MEMORY_SHARE = 4,
    LEAST_WORKING_SETS = 4 /* One problem takes in the rows of up to this many before the cache can first grow. */
};

kiln_status kn_kernel_cache_init(kn_kernel_cache *cache, const kn_kernel_matrix *matrix, svm_block *blocks,
                                 uint32_t block_count, uint64_t bytes, uint32_t least_slots)
{
    const kiln_device_info *info = kiln_context_device(matrix->device->context);
    *cache = (kn_kernel_cache){.matrix = matrix,
                               .blocks = blocks,
                               .block_count = block_count,
                               .bytes = bytes == KILN_BYTES_AUTO ? info->memory_bytes / AUTO_MEMORY_SHARE : bytes,
                               .is_growing = matrix->device->kernels.gpu};
    for (uint32_t b = 0; b < block_count; b++)
        cache->columns += blocks[b].pitch;
    uint64_t affordable = KN_MIN(cache->bytes, info->max_buffer_bytes) / sizeof(float) / KN_MAX(cache->columns, 1);
    cache->slot_count = (uint32_t)KN_MIN(KN_MAX(affordable, least_slots), matrix->rows->count);
    KILN_TRY(KN_NEW(cache->latest_rings, block_count));
    KILN_TRY(KN_NEW(cache->fitted_slots, block_count));
    return KN_NEW(cache->wanted_slots, block_count);
}

static void drop_pool(kn_kernel_cache *cache)
{
    kiln_buffer_destroy(&cache->store.pool);
    for (uint32_t b = 0; b < cache->block_count; b++)
        cache->blocks[b].slot_count = 0;
}

void kn_kernel_cache_resize(kn_kernel_cache *cache, uint32_t slot_count)
{
    drop_pool(cache);
    kn_row_store_release(&cache->store);
    kiln_buffer_destroy(&cache->slots);
    kiln_buffer_destroy(&cache->rings);
    cache->slot_count = slot_count;
    cache->bytes = KN_MIN(cache->bytes, slot_count * cache->columns * sizeof(float));
}

void kn_kernel_cache_release(kn_kernel_cache *cache)
{
    kn_kernel_cache_resize(cache, 0);
    kiln_buffer_destroy(&cache->block_problems);
    free(cache->latest_rings);
    free(cache->fitted_slots);
    free(cache->wanted_slots);
    *cache = (kn_kernel_cache){0};
}

static kiln_status fill(const kn_kernel_cache *cache, kiln_buffer *buffer, uint32_t word)
{
    return kiln_fill(cache->matrix->device->kernels.queue, buffer, 0, kiln_buffer_size(buffer), &word, sizeof word);
}

kiln_status kn_kernel_cache_clear(kn_kernel_cache *cache)
{
    if (!cache->store.pool)
        return KILN_OK;
    memset(cache->latest_rings, 0, cache->block_count * sizeof(svm_ring));
    KILN_TRY(fill(cache, cache->store.slot_of, SVM_NONE));
    KILN_TRY(fill(cache, cache->slots, 0));
    return fill(cache, cache->rings, 0);
}

static uint64_t wanted_floats(const kn_kernel_cache *cache)
{
    uint64_t floats = 0;
    for (uint32_t b = 0; b < cache->block_count; b++)
        floats += (uint64_t)cache->wanted_slots[b] * cache->blocks[b].pitch;
    return floats;
}

static void place_blocks(kn_kernel_cache *cache)
{
    uint64_t start = 0;
    for (uint32_t b = 0; b < cache->block_count; b++) {
        cache->blocks[b].pool_start = start;
        cache->blocks[b].slot_count = cache->fitted_slots[b] = cache->wanted_slots[b];
        start += (uint64_t)cache->wanted_slots[b] * cache->blocks[b].pitch;
    }
}

static kiln_status start_pool(kn_kernel_cache *cache)
{
    const kn_svm_device *device = cache->matrix->device;
    uint64_t block_count = cache->block_count;
    drop_pool(cache);
    KILN_TRY(kn_svm_reserve_for_kernels(device, &cache->store.pool, wanted_floats(cache), sizeof(float)));
    KILN_TRY(kn_svm_grow(device, &cache->store.slot_of, block_count * cache->matrix->rows->count * sizeof(uint32_t)));
    KILN_TRY(kn_svm_grow(device, &cache->slots, block_count * cache->slot_count * 2 * sizeof(uint32_t)));
    KILN_TRY(kn_svm_grow(device, &cache->rings, block_count * sizeof(svm_ring)));
    KILN_TRY(kn_kernel_cache_clear(cache));
    place_blocks(cache);
    return KILN_OK;
}

static uint32_t used_slots(const kn_kernel_cache *cache, uint32_t block)
{
    return KN_MIN(cache->latest_rings[block].placed, cache->blocks[block].slot_count);
}

/* Every row keeps its slot, and a block that grows goes on from its first free one. */
static kiln_status move_rows(kn_kernel_cache *cache, kiln_buffer *pool)
{
    kiln_queue *queue = cache->matrix->device->kernels.queue;
    uint64_t start = 0;
    for (uint32_t b = 0; b < cache->block_count; b++) {
        const svm_block *block = &cache->blocks[b];
        uint64_t row_bytes = block->pitch * sizeof(float);
        if (block->slot_count > 0)
            KILN_TRY(kiln_copy(queue, pool, start, cache->store.pool, block->pool_start * sizeof(float),
                               block->slot_count * row_bytes));
        start += cache->wanted_slots[b] * row_bytes;
        if (cache->wanted_slots[b] > block->slot_count)
            cache->latest_rings[b] = (svm_ring){used_slots(cache, b), used_slots(cache, b)};
        else if (cache->latest_rings[b].cursor >= block->slot_count)
            cache->latest_rings[b].cursor = 0;
    }
    return kiln_write(queue, cache->rings, 0, cache->latest_rings, kiln_buffer_size(cache->rings));
}

static bool has_slots(const kn_kernel_cache *cache)
{
    for (uint32_t b = 0; b < cache->block_count; b++)
        if (cache->blocks[b].slot_count > 0)
            return true;
    return false;
}

/* Gives each block its wanted slots. Growing needs room within the limit for both pools, and loses the rows otherwise.
 * So the cache takes all that it may if there is no such room, or if a first pool would leave none to double. */
static kiln_status enlarge(kn_kernel_cache *cache)
{
    uint64_t bytes = wanted_floats(cache) * sizeof(float);
    bool is_first = !has_slots(cache);
    bool has_room = bytes + (is_first ? 2 * bytes : kiln_buffer_size(cache->store.pool)) <= cache->bytes;
    for (uint32_t b = 0; !has_room && cache->is_growing && b < cache->block_count; b++)
        cache->wanted_slots[b] = cache->slot_count;
    if (is_first || !has_room)
        return start_pool(cache);
    kiln_buffer *pool = NULL;
    KILN_TRY(kn_svm_reserve_for_kernels(cache->matrix->device, &pool, wanted_floats(cache), sizeof(float)));
    kiln_status status = move_rows(cache, pool);
    kiln_buffer_destroy(status == KILN_OK ? &cache->store.pool : &pool);
    KILN_TRY(status);
    cache->store.pool = pool;
    place_blocks(cache);
    return KILN_OK;
}

/* Asks for this many slots, but no fewer than the block has and no more than it may. Tells whether that is more. */
static bool want_slots(kn_kernel_cache *cache, uint32_t block, uint64_t slots)
{
    uint32_t present = cache->blocks[block].slot_count;
    cache->wanted_slots[block] = (uint32_t)KN_MIN(KN_MAX(slots, present), cache->slot_count);
    return cache->wanted_slots[block] > present;
}

kiln_status kn_kernel_cache_reserve(kn_kernel_cache *cache, uint32_t working_set_size)
{
    bool gpu = cache->matrix->device->kernels.gpu;
    bool is_short = false;
    for (uint32_t b = 0; b < cache->block_count; b++) {
        uint64_t sets = cache->blocks[b].problem_count;
        sets = sets ? KN_MAX(sets, LEAST_WORKING_SETS) : 0;
        is_short |= want_slots(cache, b, gpu ? sets * working_set_size : cache->slot_count);
    }
    return is_short ? enlarge(cache) : KILN_OK;
}

kiln_status kn_kernel_cache_queue_read(kn_kernel_cache *cache)
{
    if (!cache->is_growing)
        return KILN_OK;
    return kiln_read_async(cache->matrix->device->kernels.queue, cache->latest_rings, cache->rings, 0,
                           kiln_buffer_size(cache->rings));
}

/* If the old pool was given up for one that did not fit, this takes the old size again, or failing that the least. */
static kiln_status stop_growing(kn_kernel_cache *cache, uint32_t working_set_size)
{
    cache->is_growing = false;
    if (has_slots(cache))
        return KILN_OK;
    memcpy(cache->wanted_slots, cache->fitted_slots, cache->block_count * sizeof *cache->wanted_slots);
    kiln_status status = start_pool(cache);
    return kn_svm_may_retry(cache->matrix->device->kernels.queue, status)
               ? kn_kernel_cache_reserve(cache, working_set_size)
               : status;
}

/* A block gets twice the slots that it has used, so at least half of the new memory is touched. */
kiln_status kn_kernel_cache_grow(kn_kernel_cache *cache, uint32_t working_set_size)
{
    bool is_short = false;
    for (uint32_t b = 0; cache->is_growing && b < cache->block_count; b++) {
        uint64_t used = used_slots(cache, b);
        is_short |= want_slots(cache, b, 2 * used) && 3 * used > 2 * (uint64_t)cache->blocks[b].slot_count;
    }
    if (!is_short)
        return KILN_OK;
    kiln_queue *queue = cache->matrix->device->kernels.queue;
    kiln_status status = enlarge(cache);
    if (kn_svm_may_retry(queue, status))
        status = stop_growing(cache, working_set_size);
    KILN_TRY(status);
    return kiln_write(queue, cache->matrix->blocks, 0, cache->blocks, cache->block_count * sizeof(svm_block));
}

uint32_t kn_kernel_cache_capacity(const kn_kernel_cache *cache, uint32_t working_set_size)
{
    return cache->slot_count == cache->matrix->rows->count ? UINT32_MAX : cache->slot_count / working_set_size;
}

kiln_status kn_kernel_cache_plan(kn_kernel_cache *cache, const uint32_t *block_problems, uint32_t count,
                                 uint32_t working_set_size)
{
    const kn_svm_device *device = cache->matrix->device;
    KILN_TRY(kn_svm_upload(device, &cache->block_problems, block_problems, count, sizeof *block_problems));
    return kn_svm_reserve(device, &cache->store.requests, (uint64_t)count * working_set_size, sizeof(svm_request));
}

kiln_status kn_kernel_cache_fetch(kn_kernel_cache *cache, kiln_buffer *working_points, kiln_buffer *working_counts,
                                  uint32_t working_set_size)
{
    const kn_kernel_matrix *matrix = cache->matrix;
    cache->round = cache->round == UINT32_MAX ? 1 : cache->round + 1; /* Round 0 marks a slot that was never used. */
    KILN_TRY(KN_LAUNCH(&matrix->device->kernels, "svm_claim_slots", cache->block_count, kiln_arg_buffer(matrix->blocks),
                       kiln_arg_buffer(cache->store.requests), kiln_arg_buffer(cache->store.slot_of),
                       kiln_arg_buffer(cache->slots), kiln_arg_buffer(cache->rings),
                       kiln_arg_buffer(cache->block_problems), kiln_arg_buffer(working_points),
                       kiln_arg_buffer(working_counts), kiln_arg_u32(working_set_size),
                       kiln_arg_u32(matrix->rows->count), kiln_arg_u32(cache->slot_count), kiln_arg_u32(cache->round)));
    return kn_kernel_matrix_compute_rows(matrix, &cache->store);
}
