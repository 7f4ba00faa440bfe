/* What training, cross-validation and a search have in common. */
#ifndef KN_SVM_TRAIN_TRAINER_H
#define KN_SVM_TRAIN_TRAINER_H

#include "svm/model/model.h"
#include "svm/solver/solver.h"

/* It must not be moved. */
typedef struct kn_trainer {
    kiln_svm_params params;
    kn_libsvm_range range; /* these two only with params.scale */
    kn_sparse scaled;
    kn_training_set set;
    kn_solver solver;
} kn_trainer;

/* Checks the arguments of a public function. Scaling is measured without the rows that the fold holds out. Release the
 * trainer whether or not this succeeds. */
kiln_status kn_trainer_init(kn_trainer *trainer, const char *op, kiln_queue *queue, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_params *params, kn_fold fold);
void kn_trainer_release(kn_trainer *trainer);

/* The part of a model's stretch that goes to solving it; the rest is for its probabilities. */
kn_stretch kn_trainer_first_stage(const kn_trainer *trainer, kn_stretch whole);

/* Makes the model of a solution, and if the params ask for them fits its probabilities. It fails if a problem stalled,
 * unless the params allow that. Destroy the model whether or not this succeeds. */
kiln_status kn_trainer_finish(kn_trainer *trainer, kiln_svm_model **model, const kn_solution *solution,
                              kn_stretch stretch);

#endif
