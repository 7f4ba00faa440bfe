/* A provider that keeps kernel values by (point, block), so that all the problems that have a block share them. With a
 * block for each class, a support vector's values against its own class are computed once for all its pairs. */
#ifndef KN_SVM_LINE_CACHE_H
#define KN_SVM_LINE_CACHE_H

#include "svm/lines.h"
#include "svm/solver.h"

/* The one or two blocks that hold a problem's rows, and where its sums for each start. */
typedef struct kn_sides {
    uint32_t blocks[2];
    uint32_t sums[2];
} kn_sides;

typedef struct kn_line_cache {
    kn_provider provider;
    kn_lines lines;
    uint32_t block_count;
    uint32_t slot_count; /* of each block */
    uint32_t round;
    svm_block *blocks;
    kn_sides *sides; /* for each problem of the wave */
    kiln_buffer *slots;
    kiln_buffer *cursors;
    kiln_buffer *users;
    kiln_buffer *block_ids;
} kn_line_cache;

/* Block b has the points from block_starts[b] up to block_starts[b + 1], each a multiple of a panel. A problem's rows
 * are points of one block or two. The device and the points must outlive the cache. Release it whether or not this
 * succeeds. */
kiln_status kn_line_cache_init(kn_line_cache *cache, const kn_svm_device *device, const kn_points *points, svm_rbf rbf,
                               const uint32_t *block_starts, uint32_t block_count, uint64_t cache_bytes);
void kn_line_cache_release(kn_line_cache *cache);

#endif
