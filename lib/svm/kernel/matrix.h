/* The kernel matrix between two sets of points, which is never held whole. Training and prediction both compute some of
 * its rows, and add weighted rows to sums. cl/svm/layout.h defines the terms. */
#ifndef KN_SVM_KERNEL_MATRIX_H
#define KN_SVM_KERNEL_MATRIX_H

#include "svm/kernel/points.h"

/* A GPU does about this many multiply-adds in the time that it takes to fetch a float from its memory, and a
 * cache line. */
#define KN_FETCH_COST 32
#define KN_LINE_COST 512

/* The buffers that say which kernel rows to compute, and that hold them. */
typedef struct kn_row_store {
    kiln_buffer *requests;
    kiln_buffer *pool;
    kiln_buffer *slot_of; /* A slot for each block and point; NULL if each point has the slot of its own number. */
} kn_row_store;

/* Requests the kernel rows of the first `count` points, each in the slot of its own number. */
kiln_status kn_row_store_request_first(kn_row_store *store, const kn_svm_device *device, uint32_t count);
void kn_row_store_release(kn_row_store *store);

/* Tasks for the device, in slices that each keep a launch short. The gpu family has one buffer of them, which it slices
 * as it launches. */
typedef struct kn_task_list {
    kn_bytes planned;
    kiln_buffer **slices;
    size_t slice_count;
} kn_task_list;

/* Set the first four fields, and zero the rest. The columns are the rows again, or a batch of samples whose table is
 * also its shard. The device and the points must outlive the matrix. */
typedef struct kn_kernel_matrix {
    const kn_svm_device *device;
    const kn_points *rows;
    const kn_points *columns;
    svm_function function;
    bool is_square; /* Only the gpu family has this. A block's columns are then the rows of its own requests. */
    kiln_buffer *blocks;
    kn_task_list strips;
    kn_task_list segments;
    uint32_t parts; /* The number of tasks that share the requests of one strip. */
    uint64_t most_requests;
    uint64_t most_terms;
    kiln_buffer *scratch; /* In the cpu family, each of `workers` cores has `scratch_floats` of this. */
    uint64_t scratch_floats;
    uint32_t workers;
} kn_kernel_matrix;

void kn_kernel_matrix_release(kn_kernel_matrix *matrix);

/* Plans the tasks that compute the requested rows of a block. */
void kn_kernel_matrix_plan_block(kn_kernel_matrix *matrix, uint32_t block, uint32_t width);

/* Plans the tasks that add to the sums of a block. `segment` is the first of them, with column 0. */
void kn_kernel_matrix_plan_sums(kn_kernel_matrix *matrix, svm_segment segment, uint32_t width);

/* Uploads the blocks and the planned tasks, in place of the earlier ones. No block may have more than `most_requests`,
 * and no list more than `most_terms`. */
kiln_status kn_kernel_matrix_commit_plan(kn_kernel_matrix *matrix, const svm_block *blocks, uint32_t block_count,
                                         uint64_t most_requests, uint64_t most_terms);

/* Gives about how many multiply-adds of a dense product take as long as one kernel value, in the gpu family. */
uint64_t kn_kernel_matrix_value_cost(const kn_kernel_matrix *matrix);

/* Drops the tasks that have been planned and not committed. */
void kn_kernel_matrix_forget_plan(kn_kernel_matrix *matrix);

/* Gives each core scratch for this many strips of the columns. With too little memory, fewer cores work. */
kiln_status kn_kernel_matrix_reserve_scratch(kn_kernel_matrix *matrix, uint64_t strips);

/* Adds the arguments for SCRATCH_PARAMETERS. */
void kn_kernel_matrix_add_scratch_args(kn_args *args, const kn_kernel_matrix *matrix);

/* Queues the work that computes the requested rows into the pool. */
kiln_status kn_kernel_matrix_compute_rows(const kn_kernel_matrix *matrix, const kn_row_store *store);

/* Queues the work that adds the lists' terms to the sums. If the store has no pool, the values are computed as they are
 * added. */
kiln_status kn_kernel_matrix_add_rows(const kn_kernel_matrix *matrix, const kn_row_store *store, kiln_buffer *sums,
                                      kiln_buffer *lists, kiln_buffer *terms);

#endif
