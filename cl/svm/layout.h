/* The structs and constants that the SVM's kernels share with the host. docs/svm-method.md describes the method.
 * The host has its own definition of `wide`. Expects:
 *
 *     #include "common/wide.h"
 */
#ifndef KN_CL_SVM_LAYOUT_H
#define KN_CL_SVM_LAYOUT_H

#define SVM_NONE 0xffffffffu

/* Points. A point is a sample after the feature transform. The points' values are spread over several buffers, called
 * shards, since OpenCL may limit one buffer to a quarter of the memory. One more shard holds a batch of samples to
 * predict. */

#define SVM_SHARDS 8
#define SVM_BATCH_SHARD SVM_SHARDS

#define SVM_DENSE 0         /* A point has a float for each feature, and zeros up to a whole quad. */
#define SVM_SPARSE_NARROW 1 /* A point has an svm_entry for each value that is not zero, by ascending feature. */
#define SVM_SPARSE_WIDE 2   /* The same, where there are too many features for a dense panel. */
#define SVM_PRECOMPUTED 3   /* A point is dense, and its values are those of a precomputed kernel. */

typedef struct svm_point {
    uint32_t shard;
    uint32_t start; /* The offset in the shard, in quads of floats. */
    uint32_t count; /* The number of entries. For SVM_PRECOMPUTED, the feature that stands for this point. */
    float norm;     /* The squared norm. */
} svm_point;

typedef struct svm_entry {
    uint32_t feature;
    float value;
} svm_entry;

#define SVM_LINEAR 0
#define SVM_POLYNOMIAL 1
#define SVM_RBF 2
#define SVM_SIGMOID 3

/* Dense features are summed in runs of this many, and then the runs, so that rounding does not pile up. */
#define SVM_RUN 2048u

#define SVM_MAX_EXPONENT 127.0f /* A float cannot be halved more often. */
#define SVM_FARTHEST 1e30f      /* This caps the norm of the features that the transform does not have. */

/* The kernel function, and how to evaluate it. */
typedef struct svm_function {
    uint32_t kind;
    uint32_t layout;
    uint32_t depth;          /* The number of features. */
    uint32_t differences;    /* If this is set, squared differences are summed in place of a dot product. */
    uint32_t keep_underflow; /* function.h explains this. */
    uint32_t degree;
    float gamma; /* For the RBF this includes log2(e), since it scales a power of two. */
    float coef0;
    float unit;          /* If this is not 0, all entries are equal, this is their square, and a point has under 256. */
    float zero_distance; /* The squared distance at which the RBF becomes zero. */
} svm_function;

#define needs_norms(function) (!(function).differences && (function).layout != SVM_PRECOMPUTED)

/* The cpu family works on strips of this many columns. Up to SVM_FEW_FEATURES it takes one kernel row at a time. */
#define SVM_CPU_STRIP(vector_width) (8 * (vector_width))
#define SVM_CPU_STRIP_ENTRIES 32768 /* A strip of several wide points has at most this many entries. */
#define SVM_FEW_FEATURES 48
#define SVM_CPU_TERMS 8 /* This many terms are added in one pass. */

/* Kernel values. Points are grouped in blocks. A kernel row holds the values of one point, its `row`, against every
 * point of one block. The pool is the buffer of kernel rows, and each block has a number of slots in it. */

typedef struct svm_block {
    uint64_t pool_start; /* The offset of the block's first slot in the pool. */
    uint32_t first;      /* The block's first point. */
    uint32_t width;
    uint32_t pitch; /* The width, rounded up, is the length of its kernel rows and of its sums. */
    uint32_t first_request;
    uint32_t request_count;
    uint32_t first_problem; /* These two give its part of the list of the problems that use each block. */
    uint32_t problem_count;
    uint32_t slot_count;
} svm_block;

/* The kernel cache uses a block's slots in a ring. */
typedef struct svm_ring {
    uint32_t cursor;
    uint32_t placed; /* The number of rows that have been given a slot. */
} svm_ring;

/* A kernel row to compute. */
typedef struct svm_request {
    uint32_t row;
    uint32_t slot;
} svm_request;

/* The columns of a block that one task computes. */
typedef struct svm_strip {
    uint32_t block;
    uint32_t column;
} svm_strip;

/* A term adds weight * K(row, .) to some sums. A list holds the terms for one set of sums. */
typedef struct svm_term {
    wide weight;
    uint32_t row;
    uint32_t key; /* The lists of one segment ascend by this, and equal keys have the same row. */
} svm_term;

typedef struct svm_list {
    uint32_t first; /* The list's first term. */
    uint32_t count;
} svm_list;

#define SVM_CPU_FOLDS 5
#define SVM_CPU_SEGMENT 1024 /* The columns in a segment. In the gpu family there is one for each work-item. */

/* A segment is the part of a block's sums that one task adds a list to. */
typedef struct svm_segment {
    uint32_t block;
    uint32_t column;
    uint32_t list;
    uint32_t sums; /* The index of the sum for the block's column 0. */
    /* Without a cache, this many folds of a problem share a segment, and so its kernel values. Their lists follow each
     * other. */
    uint32_t folds;
    uint32_t fold_pitch; /* The distance between the sums of two folds. */
} svm_segment;

/* The solver. A problem has two sides, each with a variable for every point of a block. On the first, beta = alpha, and
 * on the second, beta = -alpha. The dual objective is maximised, and a variable's gradient is its side's linear term
 * less the sum at its point. I_up has the variables whose beta can rise, and I_low those whose beta can fall. The gap
 * is the greatest gradient in I_up less the least in I_low, and is at most zero at the optimum. */

#define SVM_CPU_MAX_WORKING_SET 2048 /* The most variables in a working set. */
/* A work-item has registers for only a few of them. */
#define SVM_GPU_MAX_WORKING_SET(group) ((group) >= 64 ? 4 * (group) : (group) == 16 ? 128 : 16)

#define SVM_I_UP 1
#define SVM_I_LOW 2
#define SVM_FREE (SVM_I_UP | SVM_I_LOW)
#define SVM_IN_WORKING_SET 4
#define SVM_MOVED 8 /* The variable moved in the last round. */

#define SVM_RUNNING 0
#define SVM_CONVERGED 1
#define SVM_STALLED 2

typedef struct svm_variable {
    wide alpha;
    wide bound;
} svm_variable;

typedef struct svm_side {
    /* The solver shifts this so that the gradients that matter lie around zero, where a float is precise. */
    wide linear_term;
    uint32_t count;
    uint32_t block;
    uint32_t first_point;
    uint32_t first_sum;
} svm_side;

typedef struct svm_problem {
    svm_side sides[2];
    uint64_t iterations;
    uint64_t stall_iterations; /* After this many iterations, no further round begins. */
    uint64_t max_iterations;   /* The caller's limit, which also cuts a round short. */
    uint32_t first;            /* The problem's first variable. */
    uint32_t status;
    uint32_t size; /* The size of the working set, holes included. */
    uint32_t moved;
    uint32_t idle_rounds;
    float gap;
    float first_gap;
    uint32_t unused;
} svm_problem;

/* The settings that all the problems of a launch share. */
typedef struct svm_solver_config {
    float eps;
    uint32_t separate_sides; /* Each side has an equality constraint of its own, so a step stays within one side. */
    uint32_t max_steps;
    uint32_t working_set_size; /* The greatest size, which is a power of two from 16. */
    /* In the cpu family a working set takes in about as many new variables as have just moved, within these two
     * limits. */
    uint32_t min_new;
    uint32_t max_new;
    uint32_t only_violators;
} svm_solver_config;

/* Prediction. */

typedef struct svm_pair {
    wide rho;
    float rho_sign; /* This and the next hold rho in a form that does not underflow. */
    float rho_log2;
    float sigmoid_a;
    float sigmoid_b;
    float error_gain; /* The greatest error of the pair's sum, for each unit of error in a kernel value. */
    uint32_t unused;
} svm_pair;

/* The position of a batch within a tensor. */
typedef struct svm_view {
    int64_t offset;
    int64_t row_stride;
    int64_t column_stride;
} svm_view;

#define SVM_DENSITY_MARKS 10
/* The coupling of probabilities ends after this many sweeps, or one for each class if that is more. */
#define SVM_LEAST_SWEEPS 100

typedef struct svm_outputs {
    svm_view labels;
    svm_view values;  /* The decision values or the probabilities. */
    uint32_t classes; /* This is 0 for a regression. */
    uint32_t integer_labels;
    uint32_t probabilities;
    uint32_t keep_underflow;
    /* These bound the error of a kernel value, and of the lead of one probability over another. If the first is not 0,
     * each label is followed by a flag that says whether rounding may have decided it. */
    float value_error;
    float probability_error;
} svm_outputs;

/* In the cpu family a batch of up to this many samples is thin. thin_cpu.h explains this. */
#define SVM_THIN_BATCH 4

/* The steps of svm_predict_thin. */
#define SVM_STEP_VALUES 1u
#define SVM_STEP_SUMS 2u
#define SVM_STEP_DECIDE 4u

/* A batch of up to this many words travels as an inline argument, which spares a write. */
#define SVM_INLINE_WORDS 128

typedef struct svm_inline_batch {
    uint32_t count;
    uint32_t words[SVM_INLINE_WORDS];
} svm_inline_batch;

/* The next three structs are the device's copy of the host's kn_transform, and of a model's scaling. */
typedef struct svm_feature {
    uint32_t index;  /* The feature's index in a model file. */
    float centre[2]; /* The centre is the sum of these two. */
} svm_feature;

/* A model scales a column to (value - least) * factor + start. All zeros drop the column. */
typedef struct svm_column_scale {
    float least[2]; /* The least value is the sum of these two. */
    float factor;
    float start;
} svm_column_scale;

typedef struct svm_transform {
    uint32_t features;
    uint32_t columns;
    uint32_t quads;         /* Each point has room for this many quads. */
    uint32_t column_scales; /* This is 0 if the model does not scale. The last scale also serves every later column. */
    float scale;
    float shrink; /* This factor takes the longest point that is allowed to norm 1. */
} svm_transform;

#endif
