#include "svm/line_cache.h"

enum {
    LEAST_SET = 16,
    /* Every member costs a line, so a CPU does best with few. A GPU has arithmetic to spare, and pays for each round.
     */
    CPU_SET = 128,
    GPU_SET = 512,
    MAX_WAVE_SUMS = 1 << 26, /* unless one problem has more */
    AUTO_MEMORY_SHARE = 4
};

static bool holds(const svm_block *block, uint32_t row)
{
    return row - block->first < block->width;
}

static uint32_t block_of(const kn_line_cache *cache, uint32_t row)
{
    uint32_t low = 0;
    for (uint32_t high = cache->block_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(cache->blocks[middle].first <= row ? &low : &high) = middle;
    }
    return low;
}

static kiln_status find_sides(kn_sides *sides, const kn_line_cache *cache, const kn_problem *problem)
{
    sides->blocks[0] = sides->blocks[1] = problem->count ? block_of(cache, problem->variables[0].row) : 0;
    for (uint32_t i = 0; i < problem->count; i++) {
        uint32_t row = problem->variables[i].row;
        if (holds(&cache->blocks[sides->blocks[0]], row))
            continue;
        if (sides->blocks[1] == sides->blocks[0])
            sides->blocks[1] = block_of(cache, row);
        if (!holds(&cache->blocks[sides->blocks[1]], row))
            return KN_INVALID("svm: a problem's row %u is in neither of its two blocks", (unsigned)row);
    }
    return KILN_OK;
}

static uint32_t side_count(const kn_sides *sides)
{
    return sides->blocks[0] == sides->blocks[1] ? 1 : 2;
}

/* All the lines of a round must be in the cache together. */
static bool has_room_for(const kn_line_cache *cache, const kn_sides *sides)
{
    uint32_t users = KN_MAX(cache->blocks[sides->blocks[0]].user_count, cache->blocks[sides->blocks[1]].user_count);
    return cache->slot_count == cache->lines.rows->capacity || users < cache->slot_count / cache->provider.set_size;
}

static kiln_status admit_problems(kn_line_cache *cache, const kn_problem *problems, uint32_t *count,
                                  uint32_t *sum_count)
{
    for (uint32_t b = 0; b < cache->block_count; b++)
        cache->blocks[b].user_count = 0;
    *sum_count = 0;
    for (uint32_t p = 0; p < *count; p++) {
        kn_sides *sides = &cache->sides[p];
        KN_TRY(find_sides(sides, cache, &problems[p]));
        if (p > 0 && (!has_room_for(cache, sides) || *sum_count > MAX_WAVE_SUMS)) {
            *count = p;
            break;
        }
        for (uint32_t side = 0; side < side_count(sides); side++) {
            svm_block *block = &cache->blocks[sides->blocks[side]];
            block->user_count++;
            sides->sums[side] = *sum_count;
            kn_lines_plan_sums(&cache->lines, sides->blocks[side], block->width, p, *sum_count);
            *sum_count += block->width;
        }
    }
    return KILN_OK;
}

static kiln_status upload_users(kn_line_cache *cache, uint32_t problem_count, uint32_t user_count)
{
    uint32_t *users = NULL;
    KN_TRY(KN_NEW(users, user_count));
    kn_bytes block_ids = {0};
    for (uint32_t p = 0; p < problem_count; p++) {
        const kn_sides *sides = &cache->sides[p];
        kn_bytes_append(&block_ids, sides->blocks, sizeof sides->blocks);
        for (uint32_t side = 0; side < side_count(sides); side++) {
            svm_block *block = &cache->blocks[sides->blocks[side]];
            users[block->first_user + block->user_count++] = p;
        }
    }
    kiln_status status = kn_svm_upload_bytes(cache->lines.device, &cache->block_ids, &block_ids);
    if (status == KILN_OK)
        status = kn_svm_upload(cache->lines.device, &cache->users, users, user_count, sizeof *users);
    free(users);
    return status;
}

static kiln_status begin_wave(kn_provider *provider, const kn_problem *problems, uint32_t *count, uint32_t *sum_count)
{
    kn_line_cache *cache = (kn_line_cache *)provider;
    kn_lines *lines = &cache->lines;
    free(cache->sides);
    KN_TRY(KN_NEW(cache->sides, *count));
    KN_TRY(admit_problems(cache, problems, count, sum_count));

    uint32_t user_count = 0;
    uint32_t most_users = 0;
    for (uint32_t b = 0; b < cache->block_count; b++) {
        svm_block *block = &cache->blocks[b];
        if (block->user_count > 0)
            kn_lines_plan_block(lines, b, block->width);
        block->first_user = user_count;
        block->first_request = user_count * provider->set_size;
        user_count += block->user_count;
        most_users = KN_MAX(most_users, block->user_count);
        block->user_count = 0; /* upload_users counts them again as it places them */
    }
    KN_TRY(upload_users(cache, *count, user_count));
    KN_TRY(kn_svm_upload(lines->device, &lines->blocks, cache->blocks, cache->block_count, sizeof(svm_block)));
    KN_TRY(kn_svm_reserve(lines->device, &lines->requests, (uint64_t)user_count * provider->set_size,
                          sizeof(svm_request)));
    return kn_lines_commit_plan(lines, (uint64_t)most_users * provider->set_size, provider->set_size);
}

static uint32_t place_of(const kn_provider *provider, uint32_t problem, uint32_t row)
{
    const kn_line_cache *cache = (const kn_line_cache *)provider;
    const kn_sides *sides = &cache->sides[problem];
    int side = !holds(&cache->blocks[sides->blocks[0]], row);
    return sides->sums[side] + (row - cache->blocks[sides->blocks[side]].first);
}

static kiln_status fill_tiles(kn_provider *provider, const kn_round *round)
{
    kn_line_cache *cache = (kn_line_cache *)provider;
    const kn_lines *lines = &cache->lines;
    const kn_kernels *kernels = &lines->device->kernels;
    kiln_arg members = kiln_arg_buffer(round->members);
    kiln_arg active = kiln_arg_buffer(round->active);
    kiln_arg set_size = kiln_arg_u32(provider->set_size);
    kiln_arg row_count = kiln_arg_u32(lines->rows->capacity);
    cache->round = cache->round == UINT32_MAX ? 1 : cache->round + 1; /* 0 marks a slot that was never used */
    KN_TRY(KN_LAUNCH(kernels, "svm_claim_slots", cache->block_count, kiln_arg_buffer(lines->blocks),
                     kiln_arg_buffer(lines->requests), kiln_arg_buffer(lines->slot_of), kiln_arg_buffer(cache->slots),
                     kiln_arg_buffer(cache->cursors), kiln_arg_buffer(cache->users), members, active, set_size,
                     row_count, kiln_arg_u32(cache->slot_count), kiln_arg_u32(cache->round)));
    KN_TRY(kn_lines_compute(lines));
    return KN_LAUNCH_TASKS(
        lines->device, "svm_gather_tiles", (uint64_t)round->problems * (kernels->gpu ? provider->set_size : 1),
        kiln_arg_buffer(round->tiles), kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->blocks),
        kiln_arg_buffer(lines->slot_of), kiln_arg_buffer(cache->block_ids), members, active, set_size, row_count);
}

static kiln_status add_changes(kn_provider *provider, const kn_round *round)
{
    return kn_lines_add(&((kn_line_cache *)provider)->lines, round->sums, round->lists, round->terms);
}

static void choose_sizes(kn_line_cache *cache, uint64_t cache_bytes, uint32_t widest_block)
{
    const kn_svm_device *device = cache->lines.device;
    const kiln_device_info *info = kiln_context_device(device->context);
    uint32_t points = cache->lines.rows->capacity;
    if (cache_bytes == KILN_SVM_CACHE_AUTO)
        cache_bytes = info->memory_bytes / AUTO_MEMORY_SHARE;
    uint64_t affordable = KN_MIN(cache_bytes, info->max_buffer_bytes) / sizeof(float) / points;
    cache->slot_count = (uint32_t)KN_MIN(KN_MAX(affordable, LEAST_SET), points);

    uint32_t set_size = device->kernels.gpu ? GPU_SET : CPU_SET;
    while (set_size > LEAST_SET && (set_size / 4 >= widest_block || (set_size > affordable && affordable < points)))
        set_size /= 2;
    cache->provider.set_size = set_size;
}

kiln_status kn_line_cache_init(kn_line_cache *cache, const kn_svm_device *device, const kn_points *points, svm_rbf rbf,
                               const uint32_t *block_starts, uint32_t block_count, uint64_t cache_bytes)
{
    *cache = (kn_line_cache){.provider = {.begin_wave = begin_wave,
                                          .place_of = place_of,
                                          .fill_tiles = fill_tiles,
                                          .add_changes = add_changes},
                             .lines = {.device = device, .rows = points, .columns = points, .rbf = rbf},
                             .block_count = block_count};
    KN_TRY(KN_NEW(cache->blocks, block_count));
    uint32_t widest = 0;
    for (uint32_t b = 0; b < block_count; b++) {
        cache->blocks[b] = (svm_block){.first = block_starts[b], .width = block_starts[b + 1] - block_starts[b]};
        widest = KN_MAX(widest, cache->blocks[b].width);
    }
    choose_sizes(cache, cache_bytes, widest);
    for (uint32_t b = 0; b < block_count; b++)
        cache->blocks[b].lines = (uint64_t)cache->slot_count * block_starts[b];

    KN_TRY(kn_svm_reserve(device, &cache->lines.pool, (uint64_t)cache->slot_count * points->capacity, sizeof(float)));
    KN_TRY(kn_svm_filled(device, &cache->lines.slot_of, SVM_NONE, (uint64_t)block_count * points->capacity,
                         sizeof(uint32_t)));
    KN_TRY(kn_svm_filled(device, &cache->slots, 0, (uint64_t)block_count * cache->slot_count, 2 * sizeof(uint32_t)));
    return kn_svm_filled(device, &cache->cursors, 0, block_count, sizeof(uint32_t));
}

void kn_line_cache_release(kn_line_cache *cache)
{
    kn_lines_release(&cache->lines);
    kiln_buffer_destroy(&cache->slots);
    kiln_buffer_destroy(&cache->cursors);
    kiln_buffer_destroy(&cache->users);
    kiln_buffer_destroy(&cache->block_ids);
    free(cache->blocks);
    free(cache->sides);
    *cache = (kn_line_cache){0};
}
