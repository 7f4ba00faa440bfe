#include "svm_calls.h"

#include "base/arith.h"
#include "base/memory.h"

#include <kiln/recorder.h>

/* No finished point has this many stalls. */
#define UNFINISHED UINT64_MAX

static kiln_svm_params with_other_queues(const kiln_svm_params *params, const cli_failover *devices)
{
    kiln_svm_params shared = *params;
    shared.other_queues = devices->queues + 1;
    shared.other_queue_count = devices->count - 1;
    return shared;
}

static kiln_status start_recording(kiln_recorder **recorder, kiln_queue *queue, const char *dir)
{
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    params.fields = KILN_FIELD_SCORE | KILN_FIELD_MEMORY;
    params.every = 1;
    return kiln_recorder_create(queue, recorder, dir, &params);
}

static kiln_status train(const cli_failover *devices, kiln_svm_model **model, const kiln_svm_data *data,
                         const double *labels, const kiln_svm_params *params, const char *log_dir)
{
    kiln_svm_params shared = with_other_queues(params, devices);
    if (log_dir)
        KILN_TRY(start_recording(&shared.recorder, devices->queues[0], log_dir));
    kiln_status status = kiln_svm_train(devices->queues[0], model, data, labels, &shared);
    kiln_recorder_destroy(&shared.recorder);
    return status;
}

kiln_status cli_train_model(cli_failover *devices, kiln_svm_model **model, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_params *params, const char *log_dir)
{
    CLI_TRY_ON(devices, train(devices, model, data, labels, params, log_dir));
    return KILN_OK;
}

static kiln_status cross_validate(const cli_failover *devices, kiln_svm_score *score, const kiln_svm_data *data,
                                  const double *labels, uint64_t folds, const kiln_svm_params *params)
{
    kiln_svm_params shared = with_other_queues(params, devices);
    return kiln_svm_cross_validate(devices->queues[0], score, NULL, data, labels, folds, &shared);
}

kiln_status cli_cross_validate(cli_failover *devices, kiln_svm_score *score, const kiln_svm_data *data,
                               const double *labels, uint64_t folds, const kiln_svm_params *params)
{
    CLI_TRY_ON(devices, cross_validate(devices, score, data, labels, folds, params));
    return KILN_OK;
}

typedef struct grid_search {
    const kiln_svm_data *data;
    const double *labels;
    const kiln_svm_grid *grid;
    const kiln_svm_params *params;
    size_t rows; /* The scores have a row for each C, and a column for each gamma. */
    size_t columns;
    kiln_svm_score *scores;

    double *gammas_left; /* These two are the grid and the scores of one attempt. */
    kiln_svm_score *scores_left;
} grid_search;

static void mark_unfinished(kiln_svm_score *scores, size_t count)
{
    for (size_t i = 0; i < count; i++)
        scores[i] = (kiln_svm_score){.stalls = UNFINISHED};
}

static kiln_status search_unfinished(const cli_failover *devices, const grid_search *search)
{
    size_t left = 0;
    for (size_t column = 0; column < search->columns; column++)
        if (search->scores[column].stalls == UNFINISHED)
            search->gammas_left[left++] = search->grid->gamma_count ? search->grid->gamma[column] : 0;
    if (left == 0)
        return KILN_OK;
    kiln_svm_grid grid = *search->grid;
    grid.gamma = search->gammas_left;
    grid.gamma_count = KN_MIN(grid.gamma_count, left);
    kiln_svm_params shared = with_other_queues(search->params, devices);
    mark_unfinished(search->scores_left, search->rows * left);
    kiln_status status =
        kiln_svm_search(devices->queues[0], search->scores_left, search->data, search->labels, &grid, &shared);
    const kiln_svm_score *from = search->scores_left;
    for (size_t i = 0; i < search->rows * search->columns; i++)
        if (search->scores[i].stalls == UNFINISHED)
            search->scores[i] = *from++;
    return status;
}

static kiln_status finish_search(cli_failover *devices, grid_search *search)
{
    KILN_TRY(KN_NEW(search->gammas_left, search->columns));
    KILN_TRY(KN_NEW(search->scores_left, search->rows * search->columns));
    mark_unfinished(search->scores, search->rows * search->columns);
    CLI_TRY_ON(devices, search_unfinished(devices, search));
    return KILN_OK;
}

kiln_status cli_search_grid(cli_failover *devices, kiln_svm_score *scores, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    grid_search search = {data, labels, grid, params, .scores = scores};
    search.rows = KN_MAX(grid->c_count, 1);
    search.columns = KN_MAX(grid->gamma_count, 1);
    kiln_status status = finish_search(devices, &search);
    free(search.gammas_left);
    free(search.scores_left);
    return status;
}
