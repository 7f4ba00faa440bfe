#include "svm/kernel/cache.h"

enum {
    AUTO_MEMORY_SHARE = 4
};

void kn_kernel_cache_init(kn_kernel_cache *cache, const kn_kernel_matrix *matrix, const svm_block *blocks,
                          uint32_t block_count, uint64_t bytes, uint32_t least_slots)
{
    *cache = (kn_kernel_cache){.matrix = matrix, .block_count = block_count};
    for (uint32_t b = 0; b < block_count; b++)
        cache->columns += blocks[b].pitch;
    const kiln_device_info *info = kiln_context_device(matrix->device->context);
    if (bytes == KILN_BYTES_AUTO)
        bytes = info->memory_bytes / AUTO_MEMORY_SHARE;
    uint64_t affordable = KN_MIN(bytes, info->max_buffer_bytes) / sizeof(float) / KN_MAX(cache->columns, 1);
    cache->slot_count = (uint32_t)KN_MIN(KN_MAX(affordable, least_slots), matrix->rows->count);
}

kiln_status kn_kernel_cache_reserve(kn_kernel_cache *cache, svm_block *blocks)
{
    if (cache->cursors)
        return KILN_OK;
    const kn_svm_device *device = cache->matrix->device;
    uint64_t block_count = cache->block_count;
    uint64_t points = cache->matrix->rows->count;
    for (uint32_t b = 1; b < block_count; b++)
        blocks[b].pool_start = blocks[b - 1].pool_start + (uint64_t)cache->slot_count * blocks[b - 1].pitch;
    KILN_TRY(kn_svm_reserve_for_kernels(device, &cache->store.pool, cache->slot_count * cache->columns, sizeof(float)));
    KILN_TRY(kn_svm_filled(device, &cache->store.slot_of, SVM_NONE, block_count * points, sizeof(uint32_t)));
    KILN_TRY(kn_svm_filled(device, &cache->slots, 0, block_count * cache->slot_count, 2 * sizeof(uint32_t)));
    return kn_svm_filled(device, &cache->cursors, 0, block_count, sizeof(uint32_t));
}

void kn_kernel_cache_resize(kn_kernel_cache *cache, uint32_t slot_count)
{
    kn_row_store_release(&cache->store);
    kiln_buffer_destroy(&cache->slots);
    kiln_buffer_destroy(&cache->cursors);
    cache->slot_count = slot_count;
}

void kn_kernel_cache_release(kn_kernel_cache *cache)
{
    kn_kernel_cache_resize(cache, 0);
    kiln_buffer_destroy(&cache->block_problems);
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
                       kiln_arg_buffer(cache->slots), kiln_arg_buffer(cache->cursors),
                       kiln_arg_buffer(cache->block_problems), kiln_arg_buffer(working_points),
                       kiln_arg_buffer(working_counts), kiln_arg_u32(working_set_size),
                       kiln_arg_u32(matrix->rows->count), kiln_arg_u32(cache->slot_count), kiln_arg_u32(cache->round)));
    return kn_kernel_matrix_compute_rows(matrix, &cache->store);
}
