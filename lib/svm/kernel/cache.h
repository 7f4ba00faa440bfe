/* The kernel cache keeps kernel rows by point and block, so all the problems that have a block share them. Each class
 * is a block, so a support vector's values against its own class are computed once for all its pairs and folds. */
#ifndef KN_SVM_KERNEL_CACHE_H
#define KN_SVM_KERNEL_CACHE_H

#include "svm/kernel/matrix.h"

typedef struct kn_kernel_cache {
    const kn_kernel_matrix *matrix;
    uint32_t block_count;
    uint64_t columns;    /* The sum of the blocks' pitches. */
    uint32_t slot_count; /* Every block has this many slots. */
    uint32_t round;
    kn_row_store store;
    kiln_buffer *slots;
    kiln_buffer *cursors;
    kiln_buffer *block_problems;
} kn_kernel_cache;

/* The cache has at least `least_slots`, however few the bytes are. The matrix must outlive it. */
void kn_kernel_cache_init(kn_kernel_cache *cache, const kn_kernel_matrix *matrix, const svm_block *blocks,
                          uint32_t block_count, uint64_t bytes, uint32_t least_slots);
void kn_kernel_cache_release(kn_kernel_cache *cache);

/* Takes the device's memory and sets each block's pool_start, unless that has been done. After a failure, resize the
 * cache or release it. */
kiln_status kn_kernel_cache_reserve(kn_kernel_cache *cache, svm_block *blocks);

/* Forgets every row, and frees the memory until it is reserved again. */
void kn_kernel_cache_resize(kn_kernel_cache *cache, uint32_t slot_count);

/* Gives how many working sets of this size can have all their rows in one block at the same time. */
uint32_t kn_kernel_cache_capacity(const kn_kernel_cache *cache, uint32_t working_set_size);

/* Prepares for a batch of problems. `block_problems` lists those of each block, from its first_problem on. */
kiln_status kn_kernel_cache_plan(kn_kernel_cache *cache, const uint32_t *block_problems, uint32_t count,
                                 uint32_t working_set_size);

/* Queues the work that computes the rows that the working sets need and the cache lacks. */
kiln_status kn_kernel_cache_fetch(kn_kernel_cache *cache, kiln_buffer *working_points, kiln_buffer *working_counts,
                                  uint32_t working_set_size);

#endif
