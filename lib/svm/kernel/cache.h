/* The kernel cache keeps kernel rows by point and block, so all the problems that have a block share them. Each class
 * is a block, so a support vector's values against its own class are computed once for all its pairs and folds. */
#ifndef KN_SVM_KERNEL_CACHE_H
#define KN_SVM_KERNEL_CACHE_H

#include "svm/kernel/matrix.h"

typedef struct kn_kernel_cache {
    const kn_kernel_matrix *matrix;
    svm_block *blocks; /* The cache sets their slot_count and pool_start. */
    uint32_t block_count;
    uint64_t columns;    /* The sum of the blocks' pitches. */
    uint64_t bytes;      /* The limit on the pool, which counts the old one too while it grows. */
    uint32_t slot_count; /* No block has more slots than this. */
    /* In the gpu family, a block starts with the slots that a round needs and gets more as it fills them. A CPU's
     * memory costs nothing until it is touched, so there it has them all from the start. */
    bool is_growing;
    uint32_t round;
    kn_row_store store;
    kiln_buffer *slots;
    kiln_buffer *rings;
    svm_ring *latest_rings; /* The rings as they were last read. */
    uint32_t *fitted_slots; /* The slots that each block had in the last pool that there was memory for. */
    uint32_t *wanted_slots; /* Scratch with a number for each block. */
    kiln_buffer *block_problems;
} kn_kernel_cache;

/* The cache may have `least_slots`, however few the bytes are. The matrix and the blocks must outlive it. Release the
 * cache whether or not this succeeds. */
kiln_status kn_kernel_cache_init(kn_kernel_cache *cache, const kn_kernel_matrix *matrix, svm_block *blocks,
                                 uint32_t block_count, uint64_t bytes, uint32_t least_slots);
void kn_kernel_cache_release(kn_kernel_cache *cache);

/* Gives each block at least the slots that its problem_count working sets need. After a failure, resize the cache or
 * release it. */
kiln_status kn_kernel_cache_reserve(kn_kernel_cache *cache, uint32_t working_set_size);

/* Queues a read of how full the blocks are. Wait for the queue before any other call, whether or not this succeeds. */
kiln_status kn_kernel_cache_queue_read(kn_kernel_cache *cache);

/* Between two rounds, gives more slots to the blocks that were nearly full when they were read, if there is memory. */
kiln_status kn_kernel_cache_grow(kn_kernel_cache *cache, uint32_t working_set_size);

/* Forgets every row, and keeps the memory. */
kiln_status kn_kernel_cache_clear(kn_kernel_cache *cache);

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
