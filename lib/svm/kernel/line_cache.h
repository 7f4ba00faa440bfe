/* Kernel values kept by (point, block), so that all the problems that have a block share them. With a block for each
 * class, a support vector's values against its own class are computed once for all its pairs and folds. */
#ifndef KN_SVM_KERNEL_LINE_CACHE_H
#define KN_SVM_KERNEL_LINE_CACHE_H

#include "svm/kernel/lines.h"
#include "svm/solver/problem.h"

typedef struct kn_line_cache {
    kn_lines *lines; /* whose pool, requests and slot_of it sets */
    svm_block *blocks;
    uint32_t block_count;
    uint32_t slot_count; /* of each block */
    uint32_t round;
    kiln_buffer *slots;
    kiln_buffer *cursors;
    kiln_buffer *users;
} kn_line_cache;

/* It has at least `least_slots`, whatever the bytes. The lines and the blocks must outlive the cache. */
void kn_line_cache_init(kn_line_cache *cache, kn_lines *lines, svm_block *blocks, uint32_t block_count, uint64_t bytes,
                        uint32_t least_slots);
void kn_line_cache_release(kn_line_cache *cache);

/* Takes the device's memory, unless it has that already. After a failure, resize the cache or release it. */
kiln_status kn_line_cache_reserve(kn_line_cache *cache);

/* Forgets every line, and frees the memory until it is reserved again. */
void kn_line_cache_resize(kn_line_cache *cache, uint32_t slot_count);

/* How many working sets of this size can have all their lines in a block together. */
uint32_t kn_line_cache_room(const kn_line_cache *cache, uint32_t set_size);

/* Plans the lines of the problems that are to be solved together. The blocks have their counts of users. */
kiln_status kn_line_cache_plan(kn_line_cache *cache, kn_problem *const *problems, uint32_t count, uint32_t set_size);

/* Queues the work that brings in the lines of the working sets' members. */
kiln_status kn_line_cache_fetch(kn_line_cache *cache, kiln_buffer *members, kiln_buffer *member_counts,
                                uint32_t set_size);

#endif
