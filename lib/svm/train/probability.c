/* Getting the decision values that a model's probabilities are fitted to. Each fold starts from the whole solution. Its
 * held-out points stay in its problems with no weight, so that their sums are the decision values. */
#include "svm/train/train.h"

#include "svm/data/folds.h"
#include "svm/train/calibration.h"

enum {
    FOLDS = 5 /* LIBSVM has the same number. */
};

typedef struct fitting {
    const kn_solution *whole;
    uint32_t *fold_of;
    kn_solution folds[FOLDS];
    kn_weighted *decisions;
} fitting;

static kiln_status solve_folds(fitting *job, kn_solver *solver, const kiln_svm_params *params, kn_progress progress)
{
    const kn_training_set *set = job->whole->set;
    KILN_TRY(KN_NEW(job->fold_of, set->row_count));
    KILN_TRY(kn_deal_groups(job->fold_of, &(uint32_t){FOLDS}, params->groups, set->classes.class_of, set->row_count,
                            set->classes.count + 1, params->seed));
    for (uint32_t fold = 0; fold < FOLDS; fold++)
        KILN_TRY(kn_solution_init(&job->folds[fold], set, job->whole->type, job->whole, (kn_fold){job->fold_of, fold}));
    KILN_TRY(kn_solve(solver, params, job->folds, FOLDS, progress));
    for (uint32_t fold = 0; fold < FOLDS; fold++)
        KILN_TRY(kn_check_converged(progress.sink->op, params, &job->folds[fold]));
    return KILN_OK;
}

/* Gives a fold's decision value at a point, less the target for a regression. A fold that lacks one class is sure of
 * the other, as in LIBSVM. */
static double decision_at(const kn_solution *fold, size_t pair, kn_boundary boundary, unsigned side, uint32_t point)
{
    const kn_side *sides = fold->problems[pair].sides;
    if (kiln_svm_is_classifier(fold->type) && !kn_is_in_model(fold, &fold->problems[pair]))
        return (fold->class_weights[sides[0].block] > 0) - (fold->class_weights[sides[1].block] > 0);
    return boundary.scale * (sides[side].sums[point - sides[side].first] - boundary.rho);
}

/* Lists a value for each row of the pair, and gives how many there are up to the end of each side. */
static void list_decisions(size_t ends[2], const fitting *job, size_t pair)
{
    const kn_training_set *set = job->whole->set;
    const kn_problem *problem = &job->whole->problems[pair];
    kn_boundary boundaries[FOLDS];
    for (size_t fold = 0; fold < FOLDS; fold++)
        boundaries[fold] = kn_boundary_of(&job->folds[fold], &job->folds[fold].problems[pair]);
    size_t count = 0;
    for (unsigned side = 0; side < kn_block_count(problem); ends[side++] = ends[1] = count) {
        uint32_t c = problem->sides[side].block;
        for (uint32_t i = set->classes.starts[c]; i < set->classes.starts[c + 1]; i++) {
            uint32_t row = set->classes.rows[i];
            uint32_t fold = job->fold_of[row];
            if (job->whole->row_weights[row] > 0)
                job->decisions[count++] =
                    (kn_weighted){decision_at(&job->folds[fold], pair, boundaries[fold], side, set->point_of[row]),
                                  job->whole->row_weights[row]};
        }
    }
}

static kiln_status fit_to_folds(kiln_svm_model *model, const fitting *job)
{
    const kn_solution *whole = job->whole;
    kn_libsvm_model *contents = &model->contents;
    bool is_regression = whole->set->is_regression;
    KILN_TRY(KN_NEW(contents->sigmoid_a, kn_pair_count(contents->classes)));
    if (!is_regression)
        KILN_TRY(KN_NEW(contents->sigmoid_b, kn_pair_count(contents->classes)));
    for (size_t i = 0, pair = 0; i < whole->count; i++) {
        if (!is_regression && !kn_is_in_model(whole, &whole->problems[i]))
            continue;
        size_t ends[2] = {0, 0};
        list_decisions(ends, job, i);
        if (!is_regression)
            kn_fit_sigmoid(&contents->sigmoid_a[pair], &contents->sigmoid_b[pair], job->decisions, ends[0], ends[1]);
        else if (ends[1] > 0)
            contents->sigmoid_a[pair] = kn_fit_laplace(job->decisions, ends[1]);
        for (size_t fold = 0; fold < FOLDS; fold++)
            model->fits[pair].converged &= job->folds[fold].problems[i].converged;
        pair++;
    }
    return KILN_OK;
}

/* With too few rows on either side of the boundary, the model gets no density marks. */
static kiln_status fit_marks(kn_libsvm_model *model, const fitting *job)
{
    const kn_side *side = &job->whole->problems->sides[0];
    size_t count = 0;
    for (uint32_t i = 0; i < side->count; i++)
        if (side->weights[i] > 0)
            job->decisions[count++] = (kn_weighted){side->sums[i] - model->rho[0], side->weights[i]};
    double marks[KILN_SVM_DENSITY_MARKS];
    if (!kn_fit_density_marks(marks, job->decisions, count))
        return KILN_OK;
    KILN_TRY(KN_NEW(model->density_marks, KILN_SVM_DENSITY_MARKS));
    memcpy(model->density_marks, marks, sizeof marks);
    return KILN_OK;
}

static kiln_status fit(kiln_svm_model *model, fitting *job, kn_solver *solver, const kiln_svm_params *params,
                       kn_progress progress)
{
    KILN_TRY(KN_NEW(job->decisions, job->whole->set->row_count));
    if (job->whole->type == KILN_SVM_ONE_CLASS)
        return fit_marks(&model->contents, job);
    KILN_TRY(solve_folds(job, solver, params, progress));
    return fit_to_folds(model, job);
}

kiln_status kn_fit_probabilities(kiln_svm_model *model, kn_solver *solver, const kiln_svm_params *params,
                                 const kn_solution *solution, kn_progress progress)
{
    fitting job = {.whole = solution};
    kiln_status status = fit(model, &job, solver, params, progress);
    for (size_t fold = 0; fold < FOLDS; fold++)
        kn_solution_release(&job.folds[fold]);
    free(job.fold_of);
    free(job.decisions);
    return status;
}
