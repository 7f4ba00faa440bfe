#include "svm/train/trainer.h"

#include <inttypes.h>
#include <math.h>

/* A nu-SVC's coefficients are divided by its margin. */
static kiln_status check_margins(const kn_trainer *trainer, const kn_solution *solution)
{
    const int32_t *labels = trainer->set.classes.labels;
    for (size_t i = 0; solution->type == KILN_SVM_NU_SVC && i < solution->count; i++) {
        const kn_side *sides = solution->problems[i].sides;
        if (fabs(kn_boundary_of(solution, &solution->problems[i]).margin) <= KN_LEAST_MARGIN)
            return KN_FAIL(KILN_ERR_UNSUPPORTED,
                           "svm train: classes %" PRId32 " and %" PRId32
                           " have no margin, so their coefficients would overflow; raise nu, or use a C-SVC",
                           labels[sides[0].block], labels[sides[1].block]);
    }
    return KILN_OK;
}

static kiln_status train(kn_trainer *trainer, kiln_svm_model **model, kn_solution *solution)
{
    kn_stretch solving = kn_trainer_first_stage(trainer, (kn_stretch){0, 1});
    KILN_TRY(kn_solution_init(solution, &trainer->set, trainer->params.type, NULL, (kn_fold){0}));
    trainer->solver.recording.recorder = trainer->params.recorder;
    KILN_TRY(kn_solve(&trainer->solver, solution, 1, solving));
    trainer->solver.recording.recorder = NULL; /* the folds of the probabilities are other problems */
    KILN_TRY(check_margins(trainer, solution));
    /* The model is then not in memory together with the cache. */
    if (!trainer->params.probability)
        kn_solver_unload(&trainer->solver);
    KILN_TRY(kn_trainer_finish(trainer, model, solution, (kn_stretch){solving.to, 1}));
    (*model)->preamble = (kn_preamble){.scales = trainer->params.scale, .range = trainer->range};
    trainer->range = (kn_libsvm_range){0};
    kn_model_describe(*model);
    return kn_solver_report(&trainer->solver, 1);
}

kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data, const double *labels,
                           const kiln_svm_params *params)
{
    KN_REQUIRE("svm train", model);
    *model = NULL;
    kn_trainer trainer;
    kn_solution solution = {0};
    kiln_status status = kn_trainer_init(&trainer, "svm train", queue, data, labels, params, (kn_fold){0});
    if (status == KILN_OK)
        status = train(&trainer, model, &solution);
    if (status != KILN_OK)
        kiln_svm_model_destroy(model);
    kn_solution_release(&solution);
    kn_trainer_release(&trainer);
    return status;
}
