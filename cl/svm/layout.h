/* Shared with the host, after a definition of `wide`. docs/svm.md describes the method. */
#ifndef KN_CL_SVM_LAYOUT_H
#define KN_CL_SVM_LAYOUT_H

#define SVM_NONE 0xffffffffu

/* The solver. It works on beta = sign * alpha. A variable's slope is target - sum, where sum = K beta at its row: the
 * gain from raising its beta. At the optimum, no variable that can rise has a greater slope than one that can fall. */

#define SVM_MAX_SET 1024 /* variables in a working set; the actual size is a power of two from 16 */

#define SVM_CAN_RISE 1
#define SVM_CAN_FALL 2
#define SVM_FREE (SVM_CAN_RISE | SVM_CAN_FALL)
#define SVM_IN_SET 4

#define SVM_RUNNING 0
#define SVM_CONVERGED 1
#define SVM_STALLED 2

/* What only the members of a working set need. Targets, places in the sums, and flags are arrays of their own. */
typedef struct svm_variable {
    wide beta;
    wide lower;
    wide upper;
    uint32_t row;
    uint32_t unused;
} svm_variable;

typedef struct svm_problem {
    wide centre; /* of the slopes that matter; it is subtracted before they are narrowed to float */
    uint64_t iterations;
    uint64_t max_iterations;
    uint32_t first; /* variable */
    uint32_t count;
    uint32_t status;
    uint32_t idle_rounds;
    float gap;
    float first_gap;
} svm_problem;

/* A list asks for weight * K(row, .) of each of its terms to be added to some sums. */
typedef struct svm_term {
    wide weight;
    uint32_t row;
    uint32_t unused;
} svm_term;

typedef struct svm_list {
    uint32_t first; /* term */
    uint32_t count;
} svm_list;

/* A pair's rho, also in a form that does not underflow. */
typedef struct svm_rho {
    wide value;
    float sign;
    float log_magnitude;
} svm_rho;

/* Kernel values. Points are grouped in blocks. A line is K(one row, every point of one block), and each block has a
 * number of slots for lines in the pool. */

typedef struct svm_block {
    uint64_t lines; /* where its slots start in the pool */
    uint32_t first; /* point; this and the width are multiples of a panel */
    uint32_t width;
    uint32_t first_request;
    uint32_t request_count;
    uint32_t first_user; /* of the problems whose points it holds */
    uint32_t user_count;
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

#define SVM_CPU_PIECE 1024 /* columns; a gpu-family piece has one for each item */

/* The sums that one task adds a list to. */
typedef struct svm_piece {
    uint32_t block;
    uint32_t column;
    uint32_t list;
    uint32_t sums; /* where those of the block's column 0 are */
} svm_piece;

typedef struct svm_rbf {
    float gamma;
    uint32_t depth;       /* features, padded */
    uint32_t differences; /* sum squared differences; else use norms and a dot product */
    uint32_t keep_faint;  /* see rbf.h */
} svm_rbf;

#endif
