/* Lines of kernel values: computing those that are requested, and adding lists of them to sums. Training and prediction
 * both come down to this. cl/svm/layout.h has the terms. */
#ifndef KN_SVM_KERNEL_LINES_H
#define KN_SVM_KERNEL_LINES_H

#include "svm/kernel/points.h"

/* Tasks, in as many launches as keep each short. */
typedef struct kn_task_list {
    kn_bytes planned;
    kiln_buffer **slices;
    size_t slice_count;
} kn_task_list;

/* Its user fills in the first part, and describes the work with the functions below. */
typedef struct kn_lines {
    const kn_svm_device *device;
    const kn_points *rows;
    const kn_points *columns; /* the rows again, or a batch, whose table is also its shard */
    svm_function function;
    kiln_buffer *pool;
    kiln_buffer *blocks;
    kiln_buffer *requests;
    kiln_buffer *slot_of; /* for each block, for each of the rows' points; NULL if each has the slot of its number */

    kn_task_list strips;
    kn_task_list pieces;
    uint32_t parts;
    kiln_buffer *workspace; /* of the cpu family */
    uint64_t workspace_floats;
    uint32_t workers;
} kn_lines;

/* Makes the requests those for the first `count` rows, each in the slot of its own number. */
kiln_status kn_lines_request_first(kn_lines *lines, uint32_t count);

/* Plans to compute a block's requests. */
void kn_lines_plan_block(kn_lines *lines, uint32_t block, uint32_t width);

/* Plans this piece, which has column 0, and the others of a block that is this wide. */
void kn_lines_plan_sums(kn_lines *lines, svm_piece piece, uint32_t width);

/* Replaces the earlier plan. No block will have more than `most_requests`, and no list more than `most_terms`. */
kiln_status kn_lines_commit_plan(kn_lines *lines, uint64_t most_requests, uint64_t most_terms);

/* Drops what has been planned and not committed. */
void kn_lines_forget_plan(kn_lines *lines);

/* Makes sure that each core has room for this many strips of the columns. With too little memory, fewer cores work. */
kiln_status kn_lines_reserve_workspace(kn_lines *lines, uint64_t strips);

/* Adds WORKBENCH_PARAMETERS. */
void kn_lines_add_workbench(kn_args *args, const kn_lines *lines);

kiln_status kn_lines_compute(const kn_lines *lines);

/* Without a pool, this computes the values as it adds them. */
kiln_status kn_lines_add(const kn_lines *lines, kiln_buffer *sums, kiln_buffer *lists, kiln_buffer *terms);

void kn_lines_release(kn_lines *lines);

#endif
