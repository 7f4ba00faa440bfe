/* C-SVC, one against one: a problem for each pair of classes. */
#include "base/number.h"
#include "svm/line_cache.h"
#include "svm/model.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_ROWS = 1 << 30,
    BATCH_PAIRS = 1024,
    BATCH_VARIABLES = 1 << 22 /* a batch ends once it has this many */
};

/* Float pairs hold these, and their products with kernel values, in full. */
static const double least_c = 1e-20;
static const double greatest_c = 1e20;

typedef struct pair {
    uint32_t positive;
    uint32_t negative;
} pair;

typedef struct training {
    kiln_svm_params params;
    kiln_svm_data data;
    kn_classes classes;
    kn_svm_device device;
    kn_frame frame;
    kn_points points;
    kn_line_cache cache;
    double *coefficients; /* classes - 1 for each point */
    kiln_svm_model *model;

    kn_problem problems[BATCH_PAIRS];
    pair pairs[BATCH_PAIRS];
} training;

static kiln_status check_params(const kiln_svm_params *params)
{
    if (!(params->c > 0 && isfinite(params->c)))
        return KN_INVALID("svm train: C is %s; it must be positive and finite", kn_number(params->c).text);
    if (params->c < least_c || params->c > greatest_c)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm train: C is %s; the limits are 1e-20 and 1e20",
                       kn_number(params->c).text);
    if (params->gamma != KILN_SVM_GAMMA_AUTO && !(params->gamma >= 0 && isfinite(params->gamma)))
        return KN_INVALID("svm train: gamma is %s; it must be finite, and not negative", kn_number(params->gamma).text);
    if (!(params->eps > 0 && isfinite(params->eps)))
        return KN_INVALID("svm train: eps is %s; it must be positive and finite", kn_number(params->eps).text);
    return KILN_OK;
}

static double resolve_gamma(double gamma, const kiln_svm_data *data)
{
    int64_t highest_index = (int64_t)data->columns - 1 + data->first_index;
    if (gamma != KILN_SVM_GAMMA_AUTO)
        return gamma;
    return highest_index > 0 ? 1 / (double)highest_index : 0;
}

static pair next_pair(pair current, uint32_t classes)
{
    if (current.negative + 1 < classes)
        return (pair){current.positive, current.negative + 1};
    return (pair){current.positive + 1, current.positive + 2};
}

static kiln_status pose_problem(kn_problem *problem, const training *job, pair classes)
{
    const uint32_t sides[] = {classes.positive, classes.negative};
    KN_TRY(KN_NEW(problem->variables, (uint64_t)job->classes.sizes[sides[0]] + job->classes.sizes[sides[1]]));
    problem->count = 0;
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < job->classes.sizes[sides[side]]; i++)
            problem->variables[problem->count++] = (kn_variable){.row = job->classes.starts[sides[side]] + i,
                                                                 .sign = side ? -1 : 1,
                                                                 .linear = -1,
                                                                 .bound = job->params.c};
    return KILN_OK;
}

static kiln_status keep_solution(training *job, const kn_problem *problem, pair classes, size_t index)
{
    if (!problem->fit.converged && !job->params.keep_unconverged)
        return KN_FAIL(KILN_ERR_NOT_CONVERGED,
                       "svm train: classes %" PRId32 " and %" PRId32 " stalled at a gap of %s after %" PRIu64
                       " iterations; scale the data, lower C or raise eps",
                       job->classes.labels[classes.positive], job->classes.labels[classes.negative],
                       kn_number_with_digits(problem->fit.gap, 3).text, problem->fit.iterations);
    job->model->fits[index] = problem->fit;
    size_t columns = job->classes.count - 1;
    for (uint32_t i = 0; i < problem->count; i++) {
        const kn_variable *variable = &problem->variables[i];
        size_t column = variable->sign > 0 ? kn_coefficient_column(classes.positive, classes.negative)
                                           : kn_coefficient_column(classes.negative, classes.positive);
        if (variable->alpha != 0)
            job->coefficients[variable->row * columns + column] = variable->sign * variable->alpha;
    }
    return KILN_OK;
}

static void drop_problems(training *job)
{
    for (size_t i = 0; i < BATCH_PAIRS; i++) {
        free(job->problems[i].variables);
        job->problems[i].variables = NULL;
    }
}

static kiln_status solve_pairs(training *job)
{
    size_t total = kn_pair_count(job->classes.count);
    pair next = {0, 1};
    for (size_t first = 0, count = 0; first < total; first += count) {
        uint64_t variables = 0;
        for (count = 0; first + count < total && count < BATCH_PAIRS && variables < BATCH_VARIABLES; count++) {
            KN_TRY(pose_problem(&job->problems[count], job, next));
            variables += job->problems[count].count;
            job->pairs[count] = next;
            next = next_pair(next, job->classes.count);
        }
        kn_solver_params params = {job->params.eps, job->params.progress, job->params.progress_user,
                                   (double)first / (double)total, (double)(first + count) / (double)total};
        KN_TRY(kn_solve(&job->device, &job->cache.provider, job->problems, count, &params));
        for (size_t i = 0; i < count; i++)
            KN_TRY(keep_solution(job, &job->problems[i], job->pairs[i], first + i));
        drop_problems(job);
    }
    return KILN_OK;
}

static kiln_status put_on_device(training *job, kiln_queue *queue, const double *labels, double gamma)
{
    kn_classes *classes = &job->classes;
    KN_TRY(kn_svm_device_init(&job->device, queue, job->params.precision));
    KN_TRY(kn_classes_place(classes, labels, (uint32_t)job->data.rows, job->device.shape.panel));
    uint32_t point_count = classes->starts[classes->count];
    KN_TRY(kn_frame_fit(&job->frame, &job->data, gamma));
    KN_TRY(kn_points_create(&job->points, &job->device, point_count, job->frame.features, true));
    KN_TRY(kn_points_load(&job->points, &job->device, &job->frame, &job->data, classes->rows, 0, point_count));
    return kn_line_cache_init(&job->cache, &job->device, &job->points, kn_points_rbf(&job->points, &job->frame),
                              classes->starts, classes->count, job->params.cache_bytes);
}

static kiln_status train(training *job, kiln_queue *queue, const double *labels)
{
    KN_TRY(check_params(&job->params));
    if (job->data.rows == 0)
        return KN_INVALID("svm train: the data has no rows");
    if (job->data.rows > MAX_ROWS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm train: %" PRIu64 " rows; the limit is %d", job->data.rows, MAX_ROWS);
    KN_REQUIRE("svm train", labels);
    KN_TRY(kn_classes_find(&job->classes, labels, (uint32_t)job->data.rows));
    KN_TRY(KN_NEW(job->model, 1));
    KN_TRY(KN_NEW(job->model->fits, kn_pair_count(job->classes.count)));
    job->model->contents.kernel = KILN_SVM_RBF;
    job->model->contents.gamma = resolve_gamma(job->params.gamma, &job->data);

    KN_TRY(put_on_device(job, queue, labels, job->model->contents.gamma));
    KN_TRY(KN_NEW(job->coefficients, (uint64_t)job->points.capacity * (job->classes.count - 1)));
    KN_TRY(solve_pairs(job));
    return kn_model_assemble(job->model, &job->coefficients, &job->classes, &job->data);
}

static void release(training *job)
{
    drop_problems(job);
    kn_line_cache_release(&job->cache);
    kn_points_release(&job->points);
    kn_frame_release(&job->frame);
    kn_svm_device_release(&job->device);
    kn_classes_release(&job->classes);
    kiln_svm_model_destroy(&job->model);
    free(job->coefficients);
    free(job);
}

kiln_status kiln_svm_train(kiln_queue *queue, kiln_svm_model **model, const kiln_svm_data *data, const double *labels,
                           const kiln_svm_params *params)
{
    KN_REQUIRE("svm train", model);
    *model = NULL;
    KN_REQUIRE("svm train", queue);
    kiln_svm_params resolved = KILN_SVM_PARAMS_INIT;
    kiln_svm_data taken;
    KN_TRY(kn_take_params("svm train", &resolved, params));
    KN_TRY(kn_svm_take_data("svm train", &taken, data));
    training *job = NULL;
    KN_TRY(KN_NEW(job, 1));
    job->params = resolved;
    job->data = taken;
    kiln_status status = train(job, queue, labels);
    if (status == KILN_OK) {
        *model = job->model;
        job->model = NULL;
    }
    release(job);
    return status;
}
