/* Solving problems of one training set on one queue, in batches. A problem's result does not depend on the others. */
#ifndef KN_SVM_SOLVER_DEVICE_SOLVER_H
#define KN_SVM_SOLVER_DEVICE_SOLVER_H

#include "svm/kernel/cache.h"
#include "svm/solver/progress.h"
#include "svm/solver/solution.h"

/* What stays on a device from one call to the next. Start from {0}, and do not move it. */
typedef struct kn_device_solver {
    bool is_loaded;
    bool is_compact; /* The points did not fit in the layout that is quickest. */
    bool has_cache;  /* Without a cache, kernel values are computed wherever they are used. */
    /* The gpu family either computes the tiles, and then only the kernel rows of the variables that move, or computes
     * the rows of the whole working set and gathers the tiles from them. Both ways give the same bits. */
    bool computes_tiles;
    uint32_t scanners; /* In the gpu family, the work-items that scan the variables of one equality constraint. */
    double gamma;
    kn_svm_device device;
    kn_transform transform;
    kn_points points;
    double norm_factor; /* The transform's squared norms are this many times those of the points on the device. */
    kn_float_error float_error;
    kn_kernel_matrix matrix;
    svm_block *blocks;
    uint32_t block_count;
    uint32_t widest_block;
    kn_kernel_cache cache;
    svm_solver_config config;
    uint32_t most_problems; /* The limit for one batch. */
    kiln_buffer *tiles;     /* The kernel matrices of working sets: one for each core, or on a GPU for each problem. */
    kn_kernel_matrix tile_matrix; /* Each problem's working set is a block of this. */
} kn_device_solver;

typedef struct kn_problem_list {
    const kn_training_set *set;
    const kiln_svm_params *params;
    kn_problem **problems; /* Solving reorders these. */
    size_t count;
    kiln_recorder *recorder; /* If this is not NULL, every round is reported to it. */
    kn_progress progress;
} kn_problem_list;

/* The first call puts the set on the device, even if there is nothing to solve, since that refuses some data. Until the
 * solver is unloaded, later calls must have the same queue, set and params, but for C and gamma. */
kiln_status kn_device_solve(kn_device_solver *solver, kiln_queue *queue, const kn_problem_list *list);

/* Frees everything, and leaves the solver as {0}. */
void kn_device_solver_unload(kn_device_solver *solver);

#endif
