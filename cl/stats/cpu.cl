/* Statistics. The work-items take turns at chunks of `chunk` consecutive indices of the walk. */
#include "common/base.h"
#include "common/vector.h"
#include "common/walk.h"
#include "histogram/keys.h"

#include "histogram/blocks.h"
#include "stats/moments.h"

#define STEP BATCH
#define EACH_STEP(i, count) PLAIN_LOOP for (size_t i = 0; i < (count); i += STEP)
#include "stats/batch.h"
#include "stats/finish.h"

/* Each item leaves moments of its own, which unless `fresh` take in its earlier ones. */
GROUP_KERNEL void stats_gather(global moments *partials, const global uchar *in, kn_walk walk, histogram_type type,
                               uint wanted, uint fresh, uint chunk)
{
    stage staged;
    moments own = fresh ? no_moments() : partials[get_global_id(0)];
    for (uint first = get_global_id(0) * chunk; first < walk.count; first += get_global_size(0) * chunk) {
        for (uint index = first, end = min(first + chunk, walk.count); index < end;) {
            block next = read_block(&staged, in, &walk, index, end, 1, type);
            PLAIN_LOOP
            for (size_t i = 0; next.in_place && i < next.count; i += VEC) {
                fetch_ahead(next.start + i * KEY_BYTES + FETCH_DISTANCE);
                storev(words_at(next, &staged, true, i), staged.words + i);
            }
            own = merged(own, moments_of(staged.words, next.count, next.count % STEP == 0, wanted, type));
            index += next.count;
        }
    }
    partials[get_global_id(0)] = own;
}
