/* The whole op in one kernel, for small tensors, where its several launches would cost more than their work. The two
 * macros below stand for functions. Every item calls count_bins with the same arguments. Expects:
 *
 *   #include "stats/moments.h"
 *   typedef struct bin_tally {
 *       key least[STATS_SMALL_BINS + 1]; // each edge's threshold
 *       uint passable[STATS_SMALL_BINS + 1];
 *   } bin_tally;
 *   #define gather_moments(in, iterator, type, wanted, reading, worker, workers) no_moments()
 *   #define count_bins(counts, edges, bins, in, iterator, type)
 */
#pragma once

#include "histogram/edges.h"
#include "stats/summary.h"

/* This has no initialiser, because Mesa keeps an array that has one in scratch memory. */
INLINE void describe_line(kn_iterator *line, stats_small_tensor tensor)
{
    SHORT_LOOP
    for (uint axis = 0; axis < ITERATOR_AXES; axis++) {
        line->stride[axis].of[0] = axis == 0 ? tensor.stride : 0;
        line->stride[axis].of[1] = line->stride[axis].of[2] = 0;
        line->size[axis] = tensor.count;
        line->magic[axis] = 0;
        line->shift[axis] = 31;
    }
    line->offset[0] = tensor.offset;
    line->offset[1] = line->offset[2] = 0;
    line->rank = 1;
    line->count = tensor.count;
}

/* This selects with masks, because indexing an argument, or any choice that a compiler can turn into an index, copies
 * the argument to scratch memory. */
INLINE stats_small_tensor nth_tensor(const stats_small_tensors *tensors, uint nth)
{
    stats_small_tensor found;
    found.offset = found.stride = found.out_offset = 0;
    found.count = found.wanted = found.bins = found.reading = 0;
#pragma unroll
    for (uint i = 0; i < STATS_SMALL_TENSORS; i++) {
        long mask = i == nth ? -1l : 0l;
        found.offset |= tensors->of[i].offset & mask;
        found.stride |= tensors->of[i].stride & mask;
        found.out_offset |= tensors->of[i].out_offset & mask;
        found.count |= tensors->of[i].count & mask;
        found.wanted |= tensors->of[i].wanted & mask;
        found.bins |= tensors->of[i].bins & mask;
        found.reading |= tensors->of[i].reading & mask;
    }
    return found;
}

/* A group owns one tensor, which is one run in memory. Its work-items share out the elements as in stats_gather, and
 * each owns every GROUPth edge and bin. */
GROUP_KERNEL void stats_of_small(global long *out, stats_small_tensors tensors, histogram_type type,
                                 const global uchar *in0, const global uchar *in1, const global uchar *in2,
                                 const global uchar *in3, const global uchar *in4, const global uchar *in5,
                                 const global uchar *in6, const global uchar *in7)
{
#ifdef VEC
    bin_tally bins[1];
    stats_small_tensor parked[1];
#else
    local moments cells[MERGE_CELLS];
    local bin_tally bins[1];
    local stats_small_tensor parked[1];
#endif
    uint nth = get_group_id(0);
    const global uchar *in = nth < 4 ? (nth < 2 ? (nth == 0 ? in0 : in1) : (nth == 2 ? in2 : in3))
                                     : (nth < 6 ? (nth == 4 ? in4 : in5) : (nth == 6 ? in6 : in7));
    stats_small_tensor tensor = nth_tensor(&tensors, nth);
    kn_iterator iterator;
    describe_line(&iterator, tensor);
    /* Mali has no registers to keep the tensor in while it gathers. The merge has the barrier. */
    if (get_local_id(0) == 0)
        *parked = tensor;
    moments all =
        merged_in_group(cells, gather_moments(in, &iterator, type, tensor.wanted, tensor.reading, 0, 1), type);
    tensor = *parked;
    write_summary(out + tensor.out_offset, 1, all, tensor.count, tensor.wanted, type);

    soft_double width;
    linspace even = space_evenly(&width, true, all.bounds, (long2)0, max(tensor.bins, 1u), type);
    PLAIN_LOOP
    for (uint edge = get_local_id(0); tensor.bins > 0 && edge <= tensor.bins; edge += GROUP) {
        long edge_key;
        threshold at = find_threshold(&edge_key, 0, even, edge, tensor.bins, type);
        bins->least[edge] = at.least;
        bins->passable[edge] = at.passable;
    }
    count_bins(out + tensor.out_offset + SUMMARY_LENGTH, bins, tensor.bins, in, &iterator, type);
}
