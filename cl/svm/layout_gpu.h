/* What only the gpu family's kernels share with the host, beside svm/layout.h. */
#ifndef KN_CL_SVM_LAYOUT_GPU_H
#define KN_CL_SVM_LAYOUT_GPU_H

/* A kernel is launched in slices, and its last argument is the number of its slice's first work-group. */
#define group_from(first_group) ((first_group) + (uint)get_group_id(0))
#define item_from(first_group) (group_from(first_group) * GROUP + (uint)get_local_id(0))

/* This many work-items read one short array side by side, such as a run or a row of a tensor. */
#define SVM_CLUSTER(group) ((group) < 32 ? (group) : 32)

/* Up to this many dense features, a kernel value is about as cheap to compute as to fetch from a cache. */
#define SVM_GPU_FEW_FEATURES 32

/* A work-group makes a dense panel of this many sparse points, out of a window of each one's entries. */
#define SVM_PANEL_ROWS 16
#define SVM_PANEL_WINDOW(group) ((group) >= 64 ? 16 : (group) == 16 ? 4 : 1)

/* A work-item of svm_scan writes this many pairs of words. */
#define SVM_SCAN_PLANES 3

/* Gives the size of the working set of a problem with this many variables. Holes fill it up to a whole quad. */
#define SVM_GPU_SET_SIZE(variables, most) ((variables) < (most) ? ((variables) + 3) / 4 * 4 : (most))

/* How the work-groups of a launch share the kernel rows. Each has a strip, and every `parts`-th tile of its block's
 * requests. */
typedef struct svm_grid {
    uint32_t strips;
    uint32_t parts;
    uint32_t is_square; /* A block's columns are the rows of its own requests. */
} svm_grid;

#endif
