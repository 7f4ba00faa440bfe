/* A seeded product on which the finder tries the tile configurations. Its rows and columns repeat with a prime period,
 * so that every result can be checked against the reference for little more than the cost of reading it. */
#ifndef KN_OPS_MATMUL_GEMM_TRIAL_H
#define KN_OPS_MATMUL_GEMM_TRIAL_H

#include "ops/matmul/tile_configs.h"

/* These give the value at depth k of a row of the left operand, and of a column of the right one, from -1 to 1. */
float kn_trial_left(uint64_t row, uint64_t k);
float kn_trial_right(uint64_t column, uint64_t k);

typedef struct kn_gemm_trial {
    kn_gemm_size size;
    uint64_t pitch; /* The rows of the results are this many floats apart. */
    kiln_buffer *out;
    double *expected;
    double scale; /* Errors are relative to this, the usual size of a result. */
} kn_gemm_trial;

/* The results are dot products, or if `gamma` is not 0, exp(-gamma * squared distance). Release the trial whether or
 * not this succeeds. */
kiln_status kn_gemm_trial_init(kn_gemm_trial *trial, kiln_context *context, kn_gemm_size size, uint64_t pitch,
                               double gamma);
void kn_gemm_trial_release(kn_gemm_trial *trial);

/* Gives the largest relative error in trial->out, as a candidate's `check` does. */
kiln_status kn_gemm_trial_check(const kn_gemm_trial *trial, kiln_queue *queue, double *error);

enum {
    KN_GEMM_MAX_CANDIDATES = KN_MAX_TILE_CONFIGS + 1
};

/* The candidates are each tile configuration of the context's family, and last CLBlast. */
typedef struct kn_gemm_candidates {
    kiln_candidate at[KN_GEMM_MAX_CANDIDATES];
    const kn_tile_config *tiles[KN_GEMM_MAX_CANDIDATES]; /* CLBlast has NULL. */
    size_t count;
} kn_gemm_candidates;

/* Describes the candidates, all but their callbacks. */
void kn_gemm_trial_candidates(kn_gemm_candidates *candidates, const kn_gemm_trial *trial,
                              const kn_gemm_class *products);

#endif
