#include "svm/solver/host_problem.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>

enum {
    SCALE_SAMPLES = 31
};

/* Gives the side, and makes the point an index within it. */
static unsigned locate(const kn_host_problem *host, uint32_t *point)
{
    uint32_t first_count = host->problem->sides[0].count;
    unsigned side = *point >= first_count;
    *point -= side * first_count;
    return side;
}

uint32_t kn_host_row(const kn_host_problem *host, uint32_t point)
{
    unsigned side = locate(host, &point);
    return host->set->rows[host->problem->sides[side].first + point];
}

double kn_host_beta(const kn_host_problem *host, uint32_t point)
{
    unsigned side = locate(host, &point);
    return kn_beta_at(host->problem, side, point);
}

double *kn_host_sum(const kn_host_problem *host, uint32_t point)
{
    unsigned side = locate(host, &point);
    return &host->problem->sides[side].sums[point];
}

kiln_status kn_list_support(kn_support *support, const kn_host_problem *host)
{
    const kn_problem problem = *host->problem;
    kn_bytes list = {0};
    for (unsigned side = 0; side < kn_block_count(&problem); side++) {
        for (uint32_t i = 0; i < problem.sides[side].count; i++) {
            double beta = kn_beta_at(&problem, side, i);
            if (beta == 0)
                continue;
            uint32_t point = side * problem.sides[0].count + i;
            kn_bytes_append(&list, &(kn_support_vector){beta, point, kn_host_row(host, point)},
                            sizeof(kn_support_vector));
        }
    }
    *support = (kn_support){(void *)list.data, (uint32_t)(list.size / sizeof(kn_support_vector))};
    return kn_bytes_status(&list);
}

typedef struct summing {
    const kn_host_problem *host;
    const uint32_t *points;
    kn_support support;
    double *sums;
    kn_dd *values; /* NULL, or the kernel value of each point with each support vector. */
} summing;

static uint32_t row_of_sum(const summing *job, uint64_t i)
{
    return kn_host_row(job->host, job->points ? job->points[i] : (uint32_t)i);
}

static kn_dd value_with(const summing *job, uint32_t row, uint64_t term)
{
    const kiln_svm_data *data = &job->host->set->data;
    return kn_exact_value(&job->host->exact, data, row, data, job->support.vectors[term].row);
}

static kiln_status compute_values(void *user, uint64_t first, uint64_t end)
{
    const summing *job = user;
    for (uint64_t i = first; i < end; i++)
        job->values[i] = value_with(job, row_of_sum(job, i / job->support.count), i % job->support.count);
    return KILN_OK;
}

static kiln_status add_up(void *user, uint64_t first, uint64_t end)
{
    const summing *job = user;
    const kn_training_set *set = job->host->set;
    const kn_exact_kernel *exact = &job->host->exact;
    for (uint64_t i = first; i < end; i++) {
        uint32_t row = row_of_sum(job, i);
        kn_dd sum = kn_dd_of(0);
        for (uint32_t term = 0; term < job->support.count; term++)
            sum = kn_add_term(exact, sum, job->support.vectors[term].beta,
                              job->values ? job->values[i * job->support.count + term] : value_with(job, row, term));
        job->sums[i] = kn_dd_subtract(sum, kn_dd_of(set->is_regression ? set->labels[row] : 0)).high;
    }
    return KILN_OK;
}

/* The points are too few for threads to share, so they share the kernel values. */
static kiln_status add_up_few(summing *job, uint32_t count)
{
    const kn_training_set *set = job->host->set;
    uint64_t values = (uint64_t)count * job->support.count;
    KILN_TRY(KN_NEW(job->values, values));
    kiln_status status = kn_run_pass(compute_values, job, values, values * (kn_svm_stored(&set->data) / set->row_count),
                                     job->host->threads);
    if (status == KILN_OK)
        status = add_up(job, 0, count);
    free(job->values);
    return status;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the job writes the sums */
kiln_status kn_exact_sums(double *sums, const kn_host_problem *host, kn_support support, const uint32_t *points,
                          uint32_t count)
{
    summing job = {host, points, support, sums, NULL};
    if (count < KN_LEAST_TASKS)
        return add_up_few(&job, count);
    kn_progress progress = host->progress;
    return kn_run_on_host(&(kn_host_job){progress.sink->op, count,
                                         (double)support.count * kn_exact_cost(&host->set->data), add_up, &job,
                                         kn_progress_callback, &progress, host->threads});
}

kiln_status kn_refresh_sums(const kn_host_problem *host)
{
    double *sums = NULL;
    KILN_TRY(KN_NEW(sums, host->point_count));
    kn_support support;
    kiln_status status = kn_list_support(&support, host);
    if (status == KILN_OK)
        status = kn_exact_sums(sums, host, support, NULL, host->point_count);
    free(support.vectors);
    for (uint32_t point = 0; status == KILN_OK && point < host->point_count; point++)
        *kn_host_sum(host, point) = sums[point];
    free(sums);
    host->problem->growth = 1;
    return status;
}

/* The spread is the median absolute deviation, so that one wild value does not make every error look small. */
static double spread_of(const kn_host_problem *host)
{
    double values[SCALE_SAMPLES];
    size_t count = KN_MIN(host->point_count, SCALE_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        uint32_t point = (uint32_t)(i * (uint64_t)host->point_count / count);
        values[i] = host->set->is_regression ? host->set->labels[kn_host_row(host, point)] : *kn_host_sum(host, point);
    }
    return kn_median_deviation(values, count, NULL);
}

double kn_decision_scale(const kn_host_problem *host)
{
    if (host->params->type == KILN_SVM_C_SVC)
        return 1;
    if (host->params->type != KILN_SVM_NU_SVC)
        return spread_of(host);
    double gradients[2];
    kn_common_gradients(gradients, host->problem, true);
    return fabs(gradients[1] - gradients[0]) / 2;
}
