/* kiln_tune runs the finder on every op's tuning problems. */
#include "builtin/builtin.h"

#include "os/os.h"

#include <kiln/ops.h>

typedef struct tuning {
    kiln_tune_params params;
    double start;
    size_t problem_count;
    size_t done;
} tuning;

static bool report_progress(void *user, double done)
{
    const tuning *work = user;
    return work->params.progress(work->params.progress_user,
                                 ((double)work->done + done) / (double)(work->problem_count + 1));
}

/* Searches an op's problems for as long as the time lasts. */
static kiln_status tune_op(tuning *work, kiln_queue *queue, const kn_op_tuning *op)
{
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.requirements = work->params.relaxed ? KILN_FIND_ALLOW_RELAXED : 0;
    params.progress = work->params.progress ? report_progress : NULL;
    params.progress_user = work;
    for (size_t problem = 0; problem < op->problem_count; problem++, work->done++) {
        params.seconds = work->params.seconds - (work->done > 0 ? kn_now() - work->start : 0);
        if (params.seconds <= 0)
            break;
        kiln_findings *findings = NULL;
        KILN_TRY(op->find(queue, &findings, problem, &params));
        if (work->params.report)
            work->params.report(work->params.report_user, findings);
        kiln_findings_destroy(&findings);
    }
    return KILN_OK;
}

static kiln_status tune_all(tuning *work, kiln_queue *queue, const kiln_tune_params *params)
{
    KILN_TRY(kn_check_queue("tune", queue));
    KILN_TRY(kn_take_params("tune", &work->params, params));
    KILN_TRY(kn_take_seconds("tune", &work->params.seconds));
    for (int per_shape = 0; per_shape < 2; per_shape++)
        for (size_t op = 0; op < kn_op_count; op++)
            if (kn_ops[op]->tuning.is_per_shape == per_shape)
                KILN_TRY(tune_op(work, queue, &kn_ops[op]->tuning));
    return kn_report_progress("tune", work->params.progress, work->params.progress_user, 1);
}

kiln_status kiln_tune(kiln_queue *queue, size_t *problems_left, const kiln_tune_params *params)
{
    tuning work = {.params = KILN_TUNE_PARAMS_INIT, .start = kn_now()};
    for (size_t op = 0; op < kn_op_count; op++)
        work.problem_count += kn_ops[op]->tuning.problem_count;
    kiln_status status = tune_all(&work, queue, params);
    if (problems_left)
        *problems_left = work.problem_count - work.done;
    return status;
}
