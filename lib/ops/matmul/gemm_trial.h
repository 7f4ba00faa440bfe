/* A made-up product for the finder to try the forms on. Rows and columns repeat with a prime period, so that every
 * result can be checked for little more than the cost of reading it. */
#ifndef KN_OPS_MATMUL_GEMM_TRIAL_H
#define KN_OPS_MATMUL_GEMM_TRIAL_H

#include "ops/matmul/tile_configs.h"

/* From -1 to 1: the value at depth k of a row of the left operand, and of a column of the right one. */
float kn_trial_left(uint64_t row, uint64_t k);
float kn_trial_right(uint64_t column, uint64_t k);

typedef struct kn_gemm_trial {
    kn_gemm_size size;
    uint64_t pitch; /* of the results */
    kiln_buffer *out;
    double *expected;
    double scale; /* of the results, which errors are relative to */
} kn_gemm_trial;

/* The results are dot products, or if `gamma` is not 0, exp(-gamma * squared distance). Release the trial whether or
 * not this succeeds. */
kiln_status kn_gemm_trial_init(kn_gemm_trial *trial, kiln_context *context, kn_gemm_size size, uint64_t pitch,
                               double gamma);
void kn_gemm_trial_release(kn_gemm_trial *trial);

/* A candidate's check. */
kiln_status kn_gemm_trial_check(const kn_gemm_trial *trial, kiln_queue *queue, double *error);

enum {
    KN_GEMM_MAX_CANDIDATES = KN_MAX_TILE_CONFIGS + 1
};

/* Each form of the context's family, and last CLBlast. */
typedef struct kn_gemm_candidates {
    kiln_candidate at[KN_GEMM_MAX_CANDIDATES];
    const kn_tile_config *forms[KN_GEMM_MAX_CANDIDATES]; /* NULL for CLBlast */
    size_t count;
} kn_gemm_candidates;

/* Describes them, but for their callbacks. */
void kn_gemm_trial_candidates(kn_gemm_candidates *candidates, const kn_gemm_trial *trial,
                              const kn_gemm_class *products);

#endif
