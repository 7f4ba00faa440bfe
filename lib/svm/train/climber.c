#include "svm/train/climber.h"

#include "svm/predict/predictor.h"
#include "svm/train/params.h"

enum {
    MOST_VARIABLES_TOGETHER = 1 << 22
};

kiln_status kn_outcome_init(kn_outcome *outcome, const kn_route *route)
{
    kn_outcome_release(outcome);
    KILN_TRY(KN_NEW(outcome->predictions, kn_saturating_mul(route->cost_count, route->rows)));
    return KN_NEW(outcome->stalls, route->cost_count);
}

void kn_outcome_release(kn_outcome *outcome)
{
    free(outcome->predictions);
    free(outcome->stalls);
    *outcome = (kn_outcome){0};
}

/* With params that scale, the scaling is that of the fold. */
static kiln_status start_trainer(kn_climber *climber, kiln_svm_params params, kn_fold fold)
{
    const kn_route *route = climber->route;
    kn_trainer_release(&climber->trainer);
    kiln_status status =
        kn_trainer_init(&climber->trainer, route->op, climber->queue, route->data, route->labels, &params, fold);
    climber->has_trainer = status == KILN_OK;
    return status;
}

kiln_status kn_climber_start(kn_climber *climber)
{
    return start_trainer(climber, climber->route->params, (kn_fold){0});
}

void kn_climber_release(kn_climber *climber)
{
    kn_trainer_release(&climber->trainer);
    kn_outcome_release(&climber->outcome);
    free(climber->held_out);
    free(climber->predicted);
}

static kiln_status predict_rows(const kn_climber *climber, const kiln_svm_model *model, const kn_prediction *wanted)
{
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = climber->trainer.params.precision;
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(climber->queue, &predictor, model, &params));
    kiln_status status = kn_predict(predictor, wanted);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

static kiln_status predict_fold(kn_climber *climber, double *predictions, const kiln_svm_model *model, uint32_t fold)
{
    const kn_training_set *set = &climber->trainer.set;
    kn_prediction wanted = {.data = &set->data, .rows = climber->held_out, .labels = climber->predicted};
    wanted.by_probability = model->info.has_probabilities;
    for (uint32_t row = 0; row < set->row_count; row++)
        if (climber->route->fold_of[row] == fold)
            climber->held_out[wanted.count++] = row;
    kiln_status status = predict_rows(climber, model, &wanted);
    /* The kernel cache may hold the memory that the model needs. */
    if (kn_svm_may_retry(climber->queue, status)) {
        kn_solver_unload(&climber->trainer.solver);
        status = predict_rows(climber, model, &wanted);
    }
    for (size_t i = 0; status == KILN_OK && i < wanted.count; i++)
        predictions[climber->held_out[i]] = climber->predicted[i];
    return status;
}

static kiln_status judge_fold(kn_climber *climber, size_t step, const kn_solution *solution, uint32_t fold,
                              kn_stretch stretch)
{
    kiln_svm_model *model = NULL;
    kiln_status status = kn_trainer_finish(&climber->trainer, &model, solution, stretch);
    if (status == KILN_OK)
        status = predict_fold(climber, climber->outcome.predictions + step * climber->route->rows, model, fold);
    for (size_t pair = 0; status == KILN_OK && pair < model->info.pairs; pair++)
        climber->outcome.stalls[step] += !model->fits[pair].converged;
    kiln_svm_model_destroy(&model);
    return status;
}

static kiln_status climb_costs(kn_climber *climber, uint32_t first, uint32_t count, kn_stretch stretch)
{
    const kn_route *route = climber->route;
    kn_trainer *trainer = &climber->trainer;
    for (uint32_t i = 0; i < count; i++)
        KILN_TRY(kn_solution_init(&climber->group[i], &trainer->set, trainer->params.type, NULL,
                                  (kn_fold){route->fold_of, first + i}));
    for (size_t step = 0; step < route->cost_count; step++) {
        kn_stretch own = kn_part_of(stretch, step, step + 1, route->cost_count);
        kn_stretch solving = kn_trainer_first_stage(trainer, own);
        trainer->params.c = route->costs[step].c;
        KILN_TRY(kn_solve(&trainer->solver, climber->group, count, solving));
        for (uint32_t i = 0; i < count; i++)
            KILN_TRY(judge_fold(climber, step, &climber->group[i], first + i,
                                kn_part_of((kn_stretch){solving.to, own.to}, i, i + 1, count)));
    }
    return KILN_OK;
}

static kiln_status take_gamma(kn_trainer *trainer, const kn_route *route, double gamma)
{
    double earlier = trainer->params.gamma;
    trainer->params.gamma = gamma;
    trainer->params.c = route->costs[0].c;
    KILN_TRY(kn_svm_fit_params(route->op, &trainer->params, &trainer->set));
    if (trainer->params.gamma != earlier)
        kn_solver_unload(&trainer->solver);
    return KILN_OK;
}

static kiln_status prepare(kn_climber *climber, kn_chunk *chunk)
{
    const kn_route *route = climber->route;
    kn_trainer *trainer = &climber->trainer;
    if (!climber->has_trainer)
        KILN_TRY(kn_climber_start(climber));
    if (!climber->held_out)
        KILN_TRY(KN_NEW(climber->held_out, route->rows));
    if (!climber->predicted)
        KILN_TRY(KN_NEW(climber->predicted, route->rows));
    trainer->params.progress = kn_chunk_report;
    trainer->params.progress_user = chunk;
    trainer->solver.done = 0;
    if (route->gammas)
        KILN_TRY(take_gamma(trainer, route, route->gammas[chunk->first / route->folds]));
    return kn_outcome_init(&climber->outcome, route);
}

kiln_status kn_climb(kn_climber *climber, kn_chunk *chunk)
{
    KILN_TRY(prepare(climber, chunk));
    const kn_route *route = climber->route;
    const kn_training_set *set = &climber->trainer.set;
    uint64_t affordable = MOST_VARIABLES_TOGETHER / ((uint64_t)set->point_count * set->classes.count);
    uint64_t most = route->params.scale ? 1 : KN_MIN(KN_MAX(affordable, 1), KN_MOST_FOLDS_TOGETHER);
    for (uint64_t done = 0; done < chunk->count; done += most) {
        uint32_t first = (uint32_t)((chunk->first + done) % route->folds);
        uint32_t count = (uint32_t)KN_MIN(chunk->count - done, most);
        if (route->params.scale)
            KILN_TRY(start_trainer(climber, climber->trainer.params, (kn_fold){route->fold_of, first}));
        kiln_status status =
            climb_costs(climber, first, count, kn_part_of((kn_stretch){0, 1}, done, done + count, chunk->count));
        for (uint32_t i = 0; i < count; i++)
            kn_solution_release(&climber->group[i]);
        KILN_TRY(status);
    }
    return KILN_OK;
}
