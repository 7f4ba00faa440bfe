#include "svm/trainer.h"

#include "svm/assemble.h"
#include "svm/params.h"
#include "svm/probability.h"

enum {
    STAGES_WITH_FOLDS = 3 /* the folds take about twice as long as the whole, from which they start */
};

kiln_status kn_trainer_init(kn_trainer *trainer, const char *op, kiln_queue *queue, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_params *params)
{
    *trainer = (kn_trainer){0};
    KN_REQUIRE(op, queue);
    KN_TRY(kn_svm_take_params(op, &trainer->params, params));
    KN_TRY(kn_training_set_init(&trainer->set, op, data, labels, &trainer->params));
    KN_TRY(kn_svm_fit_params(op, &trainer->params, &trainer->set));
    return kn_solver_init(&trainer->solver, op, queue, &trainer->set, &trainer->params);
}

void kn_trainer_release(kn_trainer *trainer)
{
    kn_solver_release(&trainer->solver);
    kn_training_set_release(&trainer->set);
}

kn_stretch kn_trainer_first_stage(const kn_trainer *trainer, kn_stretch whole)
{
    bool has_folds = trainer->params.probability && trainer->params.type != KILN_SVM_ONE_CLASS;
    return kn_part_of(whole, 0, 1, has_folds ? STAGES_WITH_FOLDS : 1);
}

kiln_status kn_trainer_finish(kn_trainer *trainer, kiln_svm_model **model, const kn_solution *solution,
                              kn_stretch stretch)
{
    KN_TRY(kn_model_assemble(model, solution, &trainer->params));
    KN_TRY(kn_solver_check(&trainer->solver, solution));
    if (trainer->params.probability)
        KN_TRY(kn_fit_probabilities(*model, &trainer->solver, solution, stretch));
    kn_model_describe(*model);
    return KILN_OK;
}
