#include "svm/trainer.h"

#include "base/number.h"
#include "svm/assemble.h"
#include "svm/params.h"
#include "svm/probability.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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

static kiln_status check_converged(const kn_trainer *trainer, const kn_problem *problem)
{
    if (problem->converged || trainer->params.keep_unconverged)
        return KILN_OK;
    const int32_t *labels = trainer->set.classes.labels;
    char subject[48] = "the solver";
    if (kn_block_count(problem) == 2)
        snprintf(subject, sizeof subject, "classes %" PRId32 " and %" PRId32, labels[problem->sides[0].block],
                 labels[problem->sides[1].block]);
    return KN_FAIL(KILN_ERR_NOT_CONVERGED,
                   "%s: %s stalled at a gap of %s after %" PRIu64 " iterations; scale the data, lower C or raise eps",
                   trainer->solver.op, subject, kn_number_with_digits(problem->gap, 3).text, problem->iterations);
}

kiln_status kn_trainer_finish(kn_trainer *trainer, kiln_svm_model **model, const kn_solution *solution,
                              kn_stretch stretch)
{
    KN_TRY(kn_model_assemble(model, solution, &trainer->params));
    for (size_t i = 0; i < solution->count; i++)
        KN_TRY(check_converged(trainer, &solution->problems[i]));
    if (trainer->params.probability)
        KN_TRY(kn_fit_probabilities(&(*model)->contents, &trainer->solver, solution, stretch));
    kn_model_describe(*model);
    return KILN_OK;
}
