/* Statistics. The work-items take turns at chunks of `chunk` consecutive indices of the walk. */
#include "common/base.h"
#include "common/iterator.h"
#include "common/vector.h"
#include "histogram/keys.h"

#include "histogram/blocks.h"
#include "stats/moments.h"

#define STEP BATCH
#define EACH_STEP(i, count) PLAIN_LOOP for (size_t i = 0; i < (count); i += STEP)

/* Each of a block's four loops fetches a quarter of the next block, which keeps the memory busy throughout. */
#define fetch_quarter(ahead, nth, i, count) prefetch_line((ahead) + ((nth) * (size_t)(count) + (i)) * (KEY_BYTES / 4))
#include "stats/batch.h"
#include "stats/finish.h"

/* Of the chunks that fall to this one of `shares`. */
OUT_OF_LINE moments gather_share(const global uchar *in, const kn_iterator *iterator, histogram_type type, uint wanted,
                                 uint chunk, uint share, uint shares)
{
    stage staged;
    moments own = no_moments();
    for (uint first = share * chunk; first < iterator->count; first += shares * chunk) {
        for (uint index = first, end = min(first + chunk, iterator->count); index < end;) {
            block next = read_block(&staged, in, iterator, index, end, 1, type);
            PLAIN_LOOP
            for (size_t i = 0; next.in_place && i < next.count; i += VEC) {
                fetch_quarter(next.start + FETCH_DISTANCE, 0, i, next.count);
                storev(words_at(next, &staged, true, i), staged.words + i);
            }
            own = merged(
                own,
                moments_of(staged.words, next.start + FETCH_DISTANCE, next.count, next.count % STEP == 0, wanted, type),
                type);
            index += next.count;
        }
    }
    return own;
}

/* Each item leaves moments of its own, which unless `fresh` take in its earlier ones. */
GROUP_KERNEL void stats_gather(global moments *partials, const global uchar *in, kn_iterator iterator,
                               histogram_type type, uint wanted, uint fresh, uint chunk)
{
    moments own = gather_share(in, &iterator, type, wanted, chunk, get_global_id(0), get_global_size(0));
    partials[get_global_id(0)] = fresh ? own : merged(partials[get_global_id(0)], own, type);
}

typedef struct tally {
    key least[STATS_SMALL_BINS + 1];
    uint passable[STATS_SMALL_BINS + 1];
    uint below[STATS_SMALL_BINS + 1];
} tally;

/* With so few edges, comparing each with whole vectors beats finding each value's bin. */
OUT_OF_LINE void count_bins(global long *counts, tally *edges, uint bins, const global uchar *in,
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

#include "stats/small.h"
