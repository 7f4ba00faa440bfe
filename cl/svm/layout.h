/* Shared with the host, after a definition of `wide`. docs/svm-method.md describes the method. */
#ifndef KN_CL_SVM_LAYOUT_H
#define KN_CL_SVM_LAYOUT_H

#define SVM_NONE 0xffffffffu

/* Points. Their values are spread over several buffers, since OpenCL may limit one to a quarter of the memory. One more
 * buffer holds a batch of samples to predict. */

#define SVM_SHARDS 8
#define SVM_BATCH_SHARD SVM_SHARDS

#define SVM_DENSE 0  /* a float for each feature, and zeros up to a whole quad */
#define SVM_NARROW 1 /* an svm_entry for each value that is not zero, by ascending feature */
#define SVM_WIDE 2   /* the same, among too many features for a dense panel */
#define SVM_LOOKUP 3 /* dense, and the values are a precomputed kernel's */

typedef struct svm_point {
    uint32_t shard;
    uint32_t start; /* in quads of floats */
    uint32_t count; /* of its entries; for SVM_LOOKUP, the feature that stands for this point */
    float norm;     /* squared */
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

#define SVM_LAST_OCTAVE 127.0f /* a float cannot be halved more often */
#define SVM_FARTHEST 1e30f     /* that a sample is taken to lie outside the frame */

/* The kernel function, and how to evaluate it. */
typedef struct svm_function {
    uint32_t kind;
    uint32_t layout;
    uint32_t depth;       /* features */
    uint32_t differences; /* sum squared differences; else a dot product */
    uint32_t keep_faint;  /* see function.h */
    uint32_t degree;
    float gamma; /* for the RBF, in powers of two */
    float coef0;
    float unit;    /* if not 0, every narrow entry has the value whose square this is, and a point has under 256 */
    float horizon; /* the squared distance at which the RBF is zero */
} svm_function;

#define needs_norms(function) (!(function).differences && (function).layout != SVM_LOOKUP)

/* The cpu family works on strips of this many columns. Up to SVM_FEW_FEATURES it takes one row at a time. */
#define SVM_CPU_STRIP(vector_width) (8 * (vector_width))
#define SVM_CPU_STRIP_ENTRIES 32768 /* of wide points, unless it has just one: each may cost it a row */
#define SVM_FEW_FEATURES 48
#define SVM_CPU_TERMS 8 /* that are added in one pass */

/* Kernel values. Points are grouped in blocks. A line is K(one row, every point of one block), and each block has a
 * number of slots for lines in the pool. */

typedef struct svm_block {
    uint64_t lines; /* where its slots start in the pool */
    uint32_t first; /* point */
    uint32_t width;
    uint32_t pitch; /* of its lines and its sums: the width, rounded up */
    uint32_t first_request;
    uint32_t request_count;
    uint32_t first_user; /* of the problems whose points it holds */
    uint32_t user_count;
    uint32_t unused;
} svm_block;

/* A line to compute. */
typedef struct svm_request {
    uint32_t row;
    uint32_t slot;
} svm_request;

/* The columns of a block that one task computes. */
typedef struct svm_strip {
    uint32_t block;
    uint32_t column;
} svm_strip;

/* A list asks for weight * K(row, .) of each of its terms to be added to some sums. */
typedef struct svm_term {
    wide weight;
    uint32_t row;
    uint32_t key; /* the lists of one piece ascend by it, and equal keys have one row */
} svm_term;

typedef struct svm_list {
    uint32_t first; /* term */
    uint32_t count;
} svm_list;

#define SVM_CPU_FOLDS 5
#define SVM_CPU_PIECE 1024 /* columns; a gpu-family piece has one for each item */

/* The sums that one task adds a list to. */
typedef struct svm_piece {
    uint32_t block;
    uint32_t column;
    uint32_t list;
    uint32_t sums; /* where those of the block's column 0 are */
    /* Without a cache, the folds of a problem share a piece, and so its values. Their lists follow each other. */
    uint32_t folds;
    uint32_t fold_pitch; /* of their sums */
} svm_piece;

/* The solver. A problem has two sides, each with a variable for every point of a block. On the first, beta = alpha, and
 * on the second, beta = -alpha. A variable's slope is the gain from raising its beta: its side's level, less the sum at
 * its point. At the optimum, no variable that can rise has a greater slope than one that can fall. */

#define SVM_CPU_MAX_SET 2048 /* variables in a working set */
#define SVM_GPU_MAX_SET 512

#define SVM_CAN_RISE 1
#define SVM_CAN_FALL 2
#define SVM_FREE (SVM_CAN_RISE | SVM_CAN_FALL)
#define SVM_IN_SET 4
#define SVM_MOVED 8 /* in the last round */

#define SVM_RUNNING 0
#define SVM_CONVERGED 1
#define SVM_STALLED 2

typedef struct svm_variable {
    wide alpha;
    wide bound;
} svm_variable;

typedef struct svm_side {
    wide level; /* it is moved so that the slopes that matter lie around zero, where a float is precise */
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
    uint32_t first;            /* variable */
    uint32_t status;
    uint32_t size; /* of the working set, holes included */
    uint32_t moved;
    uint32_t idle_rounds;
    float gap;
    float first_gap;
    uint32_t unused;
} svm_problem;

/* What holds for all the problems of a launch. */
typedef struct svm_rules {
    float eps;
    uint32_t separate; /* each side keeps its own total, so a step is within one side */
    uint32_t max_steps;
    uint32_t set_size; /* the most; a power of two from 16 */
    /* In the cpu family a set grows and shrinks with the number of variables that move. */
    uint32_t least_fresh;
    uint32_t most_fresh;
    uint32_t only_violators;
} svm_rules;

/* Prediction. */

typedef struct svm_pair {
    wide rho;
    float rho_sign; /* with the next, rho in a form that does not underflow */
    float rho_log2;
    float sigmoid_a;
    float sigmoid_b;
    float reach; /* the most that its sum is off by, for each unit of error in a kernel value */
    uint32_t unused;
} svm_pair;

/* Where a batch's part of a tensor is. */
typedef struct svm_view {
    int64_t offset;
    int64_t row_stride;
    int64_t column_stride;
} svm_view;

#define SVM_DENSITY_MARKS 10
#define SVM_LEAST_SWEEPS 100 /* the coupling of probabilities ends after this many, or one for each class */

typedef struct svm_outputs {
    svm_view labels;
    svm_view values;  /* decisions or probabilities */
    uint32_t classes; /* 0 for regression */
    uint32_t integer_labels;
    uint32_t probabilities;
    uint32_t keep_faint;
    /* The most that a kernel value, and so the lead of one probability over another, is off by. If the first is not 0,
     * each label is followed by whether rounding may have decided it. */
    float value_error;
    float probability_error;
} svm_outputs;

/* A batch this small can travel as an argument, which spares a write. */
#define SVM_POCKET_WORDS 128

typedef struct svm_pocket {
    uint32_t count;
    uint32_t words[SVM_POCKET_WORDS];
} svm_pocket;

/* How a sample on the device becomes a point: the host's kn_frame. */
typedef struct svm_feature {
    uint32_t index;  /* as in a model file */
    float centre[2]; /* their sum */
} svm_feature;

/* A model's scaling of one column: (value - least) * factor + start. All zeros drop it. */
typedef struct svm_stretch {
    float least[2]; /* their sum */
    float factor;
    float start;
} svm_stretch;

typedef struct svm_frame {
    uint32_t features;
    uint32_t columns;
    uint32_t quads;     /* that each point has room for */
    uint32_t stretches; /* 0 if the model does not scale; else the last also serves every later column */
    float scale;
    float shrink; /* takes the longest point that is allowed to length 1 */
} svm_frame;

#endif
