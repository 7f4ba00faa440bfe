/* One queue's part in a cross-validation: for one gamma, it carries some folds' solutions up through the Cs, and
 * predicts each fold's rows at each. */
#ifndef KN_SVM_TRAIN_CLIMBER_H
#define KN_SVM_TRAIN_CLIMBER_H

#include "svm/train/trainer.h"

enum {
    KN_MOST_FOLDS_TOGETHER = 64
};

typedef struct kn_cost {
    double c;
    size_t place; /* in the grid */
} kn_cost;

/* What every climber reads, and none changes. */
typedef struct kn_route {
    const char *op;
    const kiln_svm_data *data;
    const double *labels;
    kiln_svm_params params; /* with no other queues */
    uint32_t rows;
    uint32_t folds;
    uint32_t *fold_of;
    kn_cost *costs; /* ascending */
    size_t cost_count;
    const double *gammas; /* NULL for that of the params */
} kn_route;

typedef struct kn_outcome {
    double *predictions; /* for each cost, for each row */
    uint64_t *stalls;    /* for each cost */
} kn_outcome;

kiln_status kn_outcome_init(kn_outcome *outcome, const kn_route *route);
void kn_outcome_release(kn_outcome *outcome);

/* Start with the route and the queue. It must not be moved. */
typedef struct kn_climber {
    const kn_route *route;
    kiln_queue *queue;
    bool has_trainer;
    kn_trainer trainer;
    kn_outcome outcome; /* of the latest turn, at the rows of its folds */
    uint32_t *held_out; /* working space for a fold's rows, and their predictions */
    double *predicted;
    kn_solution group[KN_MOST_FOLDS_TOGETHER];
} kn_climber;

/* Makes the trainer, which checks the data. It needs only the first four fields of the route. */
kiln_status kn_climber_start(kn_climber *climber);
void kn_climber_release(kn_climber *climber);

/* The items are the folds of the first gamma, then those of the second, and so on. */
kiln_status kn_climb(kn_climber *climber, kn_chunk *chunk);

#endif
