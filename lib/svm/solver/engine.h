/* A training set on one device, with the way of getting kernel values and the working sets that suit both. */
#ifndef KN_SVM_SOLVER_ENGINE_H
#define KN_SVM_SOLVER_ENGINE_H

#include "svm/kernel/line_cache.h"
#include "svm/solver/training_set.h"

/* It must not be moved. */
typedef struct kn_engine {
    kn_svm_device device;
    kn_frame frame;
    kn_points points;
    kn_float_error float_error;
    kn_lines lines;
    svm_block *blocks;
    uint32_t block_count;
    bool has_cache; /* else values are computed wherever they are used */
    kn_line_cache cache;
    svm_rules rules;
    uint32_t most_problems; /* that are solved together */
    kiln_buffer *tiles;     /* K(set, set): for each core, or in the gpu family for each problem of a wave */
} kn_engine;

/* Release the engine whether or not this succeeds. */
kiln_status kn_engine_init(kn_engine *engine, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params);
void kn_engine_release(kn_engine *engine);

/* Prepares to solve as many of the problems together as it can, and at least one. It sets `*count`, and puts those in
 * order of size. Their sums follow each other, and each side's has its block's pitch. */
kiln_status kn_engine_admit(kn_engine *engine, kn_problem **problems, uint32_t *count);

/* After this many problems did not fit, halves the cache and the number to solve together, or else the working set.
 * False if all are at their least. */
bool kn_engine_economize(kn_engine *engine, uint32_t problems);

#endif
