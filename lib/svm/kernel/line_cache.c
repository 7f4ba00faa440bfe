#include "svm/kernel/line_cache.h"

enum {
    AUTO_MEMORY_SHARE = 4
};

static uint64_t column_count(const kn_line_cache *cache)
{
    uint64_t columns = 0;
    for (uint32_t b = 0; b < cache->block_count; b++)
        columns += cache->blocks[b].pitch;
    return columns;
}

void kn_line_cache_init(kn_line_cache *cache, kn_lines *lines, svm_block *blocks, uint32_t block_count, uint64_t bytes,
                        uint32_t least_slots)
{
    *cache = (kn_line_cache){.lines = lines, .blocks = blocks, .block_count = block_count};
    const kiln_device_info *info = kiln_context_device(lines->device->context);
    if (bytes == KILN_BYTES_AUTO)
        bytes = info->memory_bytes / AUTO_MEMORY_SHARE;
    uint64_t affordable = KN_MIN(bytes, info->max_buffer_bytes) / sizeof(float) / KN_MAX(column_count(cache), 1);
    cache->slot_count = (uint32_t)KN_MIN(KN_MAX(affordable, least_slots), lines->rows->count);
}

kiln_status kn_line_cache_reserve(kn_line_cache *cache)
{
    if (cache->cursors)
        return KILN_OK;
    kn_lines *lines = cache->lines;
    const kn_svm_device *device = lines->device;
    svm_block *blocks = cache->blocks;
    uint64_t block_count = cache->block_count;
    for (uint32_t b = 1; b < block_count; b++)
        blocks[b].lines = blocks[b - 1].lines + (uint64_t)cache->slot_count * blocks[b - 1].pitch;
    KILN_TRY(kn_svm_reserve(device, &lines->pool, cache->slot_count * column_count(cache), sizeof(float)));
    KILN_TRY(kn_svm_filled(device, &lines->slot_of, SVM_NONE, block_count * lines->rows->count, sizeof(uint32_t)));
    KILN_TRY(kn_svm_filled(device, &cache->slots, 0, block_count * cache->slot_count, 2 * sizeof(uint32_t)));
    return kn_svm_filled(device, &cache->cursors, 0, block_count, sizeof(uint32_t));
}

void kn_line_cache_resize(kn_line_cache *cache, uint32_t slot_count)
{
    kiln_buffer_destroy(&cache->lines->pool);
    kiln_buffer_destroy(&cache->lines->requests);
    kiln_buffer_destroy(&cache->slots);
    kiln_buffer_destroy(&cache->cursors);
    cache->slot_count = slot_count;
}

void kn_line_cache_release(kn_line_cache *cache)
{
    kiln_buffer_destroy(&cache->slots);
    kiln_buffer_destroy(&cache->cursors);
    kiln_buffer_destroy(&cache->users);
    *cache = (kn_line_cache){0};
}

uint32_t kn_line_cache_room(const kn_line_cache *cache, uint32_t set_size)
{
    return cache->slot_count == cache->lines->rows->count ? UINT32_MAX : cache->slot_count / set_size;
}

kiln_status kn_line_cache_plan(kn_line_cache *cache, kn_problem *const *problems, uint32_t count, uint32_t set_size)
{
    kn_lines *lines = cache->lines;
    uint32_t user_count = 0;
    for (uint32_t b = 0; b < cache->block_count; b++) {
        svm_block *block = &cache->blocks[b];
        if (block->user_count > 0)
            kn_lines_plan_block(lines, b, block->width);
        block->first_request = user_count * set_size;
        user_count += block->user_count;
        block->first_user = user_count; /* the end, until the users are placed */
    }
    uint32_t *users = NULL;
    KILN_TRY(KN_NEW(users, user_count));
    for (uint32_t p = count; p-- > 0;)
        for (unsigned side = 0; side < kn_block_count(problems[p]); side++)
            users[--cache->blocks[problems[p]->sides[side].block].first_user] = p;
    kiln_status status = kn_svm_upload(lines->device, &cache->users, users, user_count, sizeof *users);
    free(users);
    KILN_TRY(status);
    return kn_svm_reserve(lines->device, &lines->requests, (uint64_t)user_count * set_size, sizeof(svm_request));
}

kiln_status kn_line_cache_fetch(kn_line_cache *cache, kiln_buffer *members, kiln_buffer *member_counts,
                                uint32_t set_size)
{
    const kn_lines *lines = cache->lines;
    cache->round = cache->round == UINT32_MAX ? 1 : cache->round + 1; /* 0 marks a slot that was never used */
    KILN_TRY(KN_LAUNCH(&lines->device->kernels, "svm_claim_slots", cache->block_count, kiln_arg_buffer(lines->blocks),
                       kiln_arg_buffer(lines->requests), kiln_arg_buffer(lines->slot_of), kiln_arg_buffer(cache->slots),
                       kiln_arg_buffer(cache->cursors), kiln_arg_buffer(cache->users), kiln_arg_buffer(members),
                       kiln_arg_buffer(member_counts), kiln_arg_u32(set_size), kiln_arg_u32(lines->rows->count),
                       kiln_arg_u32(cache->slot_count), kiln_arg_u32(cache->round)));
    return kn_lines_compute(lines);
}
