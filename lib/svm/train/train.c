#include "svm/train/train.h"

#include "ops/common/tensor.h"

#include <inttypes.h>
#include <math.h>

enum {
    STAGES_WITH_FOLDS = 3 /* The folds take about twice as long as the whole solution, from which they start. */
};

static const char op[] = "svm train";

uint64_t kn_training_stages(const kiln_svm_params *params)
{
    return params->probability && params->type != KILN_SVM_ONE_CLASS ? STAGES_WITH_FOLDS : 1;
}

kiln_status kn_finish_model(kiln_svm_model **model, kn_solver *solver, const kiln_svm_params *params,
                            const kn_solution *solution, kn_progress progress)
{
    KILN_TRY(kn_model_assemble(model, solution, params));
    KILN_TRY(kn_check_converged(progress.sink->op, params, solution));
    if (params->probability)
        KILN_TRY(kn_fit_probabilities(*model, solver, params, solution, progress));
    kn_model_describe(*model);
    return KILN_OK;
}

/* A nu-SVC's coefficients are divided by its margin. */
static kiln_status check_margins(const kn_solution *solution)
{
    const int32_t *labels = solution->set->classes.labels;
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

typedef struct training {
    kiln_svm_params params;
    kn_training_set set;
    kn_solver solver;
    kn_solution solution;
    kiln_queue *on_host;
} training;

static kiln_status train(training *job, kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data,
                         const double *labels)
{
    kiln_svm_params *params = &job->params;
    KILN_TRY(kn_training_set_init(&job->set, op, data, labels, params, (kn_fold){0}, kn_job_threads(queue)));
    params->gamma = kn_svm_resolve_gamma(params->gamma, &job->set);
    KILN_TRY(kn_svm_check_weights(op, params, &job->set));
    KILN_TRY(kn_place_training(&job->on_host, op, queue, &job->set, params->other_queue_count));
    KILN_TRY(kn_solver_init(&job->solver, op, job->on_host ? job->on_host : queue, params));
    KILN_TRY(kn_solution_init(&job->solution, &job->set, params->type, NULL, (kn_fold){0}));

    kn_progress_sink sink = {op, params->progress, params->progress_user, 0};
    const kn_progress whole = {&sink, 0, 1};
    uint64_t stages = kn_training_stages(params);
    KILN_TRY(kn_solve(&job->solver, params, &job->solution, 1, kn_progress_part(whole, 0, 1, stages)));
    KILN_TRY(check_margins(&job->solution));
    /* Unloading now keeps the model and the kernel cache from being in memory together. */
    if (!params->probability)
        kn_solver_unload(&job->solver);
    KILN_TRY(kn_finish_model(model, &job->solver, params, &job->solution, kn_progress_part(whole, 1, stages, stages)));
    (*model)->preamble = (kn_preamble){.scales = params->scale, .scaling = job->set.scaling};
    job->set.scaling = (kiln_svm_scaling){0}; /* The model owns the scaling now. */
    kn_model_describe(*model);
    return kn_progress_report(whole, 1);
}

kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data, const double *labels,
                           const kiln_svm_params *params)
{
    KN_REQUIRE(op, model);
    *model = NULL;
    training job = {0};
    KILN_TRY(kn_check_queue(op, queue));
    KILN_TRY(kn_svm_take_params(op, &job.params, params));
    kiln_status status = train(&job, queue, model, data, labels);
    if (status != KILN_OK)
        kiln_svm_model_destroy(model);
    kn_solution_release(&job.solution);
    kn_solver_release(&job.solver);
    kiln_queue_destroy(&job.on_host);
    kn_training_set_release(&job.set);
    return status;
}
