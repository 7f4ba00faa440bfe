/* The cpu family's statistics. The work-items take chunks of `chunk` consecutive indices of the iterator
 * round-robin. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/blocks_cpu.h"
#include "stats/moments.h"
#include "stats/summary.h"

#define STEP BATCH
#define EACH_STEP(i, count) PLAIN_LOOP for (size_t i = 0; i < (count); i += STEP)

/* Each of a block's four loops prefetches a quarter of the next block, which keeps the memory busy throughout. */
#define prefetch_quarter(ahead, nth, i, count) \
    prefetch_line((ahead) + ((nth) * (size_t)(count) + (i)) * (KEY_BYTES / 4))
#include "stats/batch.h"

/* Gives the moments of the chunks that fall to one of `workers`. */
OUT_OF_LINE moments gather_moments(const global uchar *in, const kn_iterator *iterator, histogram_type type,
                                   uint wanted, uint chunk, uint worker, uint workers)
{
    stage staged;
    moments own = no_moments();
    for (uint first = worker * chunk; first < iterator->count; first += workers * chunk) {
        for (uint index = first, end = min(first + chunk, iterator->count); index < end;) {
            block next = read_block(&staged, in, iterator, index, end, 1, type);
            PLAIN_LOOP
            for (size_t i = 0; next.in_place && i < next.count; i += VEC) {
                prefetch_quarter(next.start + PREFETCH_DISTANCE, 0, i, next.count);
                storev(words_at(next, &staged, true, i), staged.words + i);
            }
            own = merged(own,
                         moments_of(staged.words, next.start + PREFETCH_DISTANCE, next.count, next.count % STEP == 0,
                                    wanted, type),
                         type);
            index += next.count;
        }
    }
    return own;
}

/* A group is one work-item, which owns whole chunks of an input of any strides. Each writes its own partial moments,
 * which after the first section include its earlier ones. */
GROUP_KERNEL void stats_gather(global moments *partials, const global uchar *in, kn_iterator iterator,
                               histogram_type type, uint wanted, uint first_section, uint chunk)
{
    moments own = gather_moments(in, &iterator, type, wanted, chunk, get_global_id(0), get_global_size(0));
    partials[get_global_id(0)] = first_section ? own : merged(partials[get_global_id(0)], own, type);
}

/* One work-item merges all the partial moments. It writes the summary, and the bounds, which histogram_prepare reads.
 */
GROUP_KERNEL void stats_finish(global long *summary, histogram_output at, const global moments *partials,
                               uint partial_count, ulong elements, uint wanted, histogram_type type,
                               global key2 *bounds)
{
    moments all = merged_share(partials, partial_count, type);
    *bounds = all.bounds;
    write_summary(summary + at.offset, at.stride, all, elements, wanted, type);
}

typedef struct bin_tally {
    key least[STATS_SMALL_BINS + 1];
    uint passable[STATS_SMALL_BINS + 1];
    uint below[STATS_SMALL_BINS + 1];
} bin_tally;

/* With so few edges, comparing each with whole vectors beats finding each value's bin. */
OUT_OF_LINE void count_bins(global long *counts, bin_tally *edges, uint bins, const global uchar *in,
                            const kn_iterator *iterator, histogram_type type)
{
    stage staged;
    for (uint index = 0; bins > 0 && index < iterator->count;) {
        block next = read_block(&staged, in, iterator, index, iterator->count, 1, type);
        PLAIN_LOOP
        for (size_t i = 0; i < next.count; i += BATCH) {
            EACH_WAY(way)
            {
                size_t at = i + way * VEC;
                keyv keys = key_of(words_at(next, &staged, next.in_place, at), type);
                storev(is_present(at, next.count) ? keys : (keyv)KEY_MAX, staged.words + at);
            }
        }
        PLAIN_LOOP
        for (uint edge = 0; edge <= bins; edge++) {
            keyv below = 0;
            EACH_STEP(i, next.count)
            {
                EACH_WAY(way)
                below -= loadv(staged.words + i + way * VEC) < edges->least[edge];
            }
            uint earlier = index == 0 ? 0 : edges->below[edge];
            edges->below[edge] = earlier + (edges->passable[edge] ? (uint)fold(plus, below) : next.count);
        }
        index += next.count;
    }
    PLAIN_LOOP
    for (uint bin = 0; bin < bins; bin++)
        counts[bin] = edges->below[bin + 1] - edges->below[bin];
}

#include "stats/small.cl"
