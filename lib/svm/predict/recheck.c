#include "svm/predict/recheck.h"

#include "base/arith.h"
#include "base/memory.h"
#include "svm/kernel/transform.h"

#include <math.h>
#include <string.h>

enum {
    SCALE_SAMPLES = 7
};

/* A decision value may be off by this share of their scale. A model that was trained to the usual tolerance is no surer
 * than this. */
static const double value_error = 1e-3;

/* A classifier's scale is its margin of 1. For the other types it is how far the decisions vary among a few support
 * vectors. */
static double decision_scale(const kn_exact_model *exact)
{
    const kn_libsvm_model *model = exact->model;
    if (kiln_svm_is_classifier(model->type) || model->kernel == KILN_SVM_PRECOMPUTED)
        return 1;
    double decisions[SCALE_SAMPLES] = {0};
    size_t count = (size_t)KN_MIN(exact->vectors.rows, SCALE_SAMPLES);
    for (size_t i = 0; i < count; i++)
        decisions[i] = kn_exact_decision(exact, 0, 1, &exact->vectors, i * exact->vectors.rows / count, NULL);
    double spread = kn_median_deviation(decisions, KN_MAX(count, 1), NULL);
    /* The support vectors of a one-class model all lie near its boundary. */
    return model->type == KILN_SVM_ONE_CLASS && model->kernel == KILN_SVM_RBF ? fmax(spread, fabs(model->rho[0]))
                                                                              : spread;
}

void kn_rechecker_init(kn_rechecker *rechecker, const kn_exact_model *exact, kn_expansion *expansion, size_t threads)
{
    const kn_libsvm_model *model = exact->model;
    *rechecker = (kn_rechecker){.exact = exact, .weights = (void *)expansion->pair_weights.data, .threads = threads};
    expansion->pair_weights = (kn_bytes){0};
    for (size_t pair = 0; pair < kn_pair_count(model->classes); pair++) {
        kn_pair_weights own = rechecker->weights[pair];
        rechecker->heaviest.length = fmax(rechecker->heaviest.length, own.length);
        rechecker->heaviest.error_gain = fmax(rechecker->heaviest.error_gain, own.error_gain);
        /* A sigmoid's slope is at most a quarter of its factor, and the other class loses what one gains. */
        if (model->sigmoid_b)
            rechecker->steepest = fmax(rechecker->steepest, fabs(model->sigmoid_a[pair]) * own.error_gain / 2);
    }
    rechecker->value_limit = value_error * decision_scale(exact);
}

typedef struct rechecking {
    const kn_rechecker *rechecker;
    const kn_prediction *wanted;
    const kn_uncertain_sample *uncertain;
} rechecking;

static void recompute_decisions(const rechecking *job, const kn_uncertain_sample *sample, kn_dd *values)
{
    const kn_rechecker *rechecker = job->rechecker;
    const kn_prediction *wanted = job->wanted;
    const kn_libsvm_model *model = rechecker->exact->model;
    bool needs_values = kn_needs_values(rechecker, wanted);
    /* A probability depends on the decision of every pair. */
    bool redo_all = sample->is_close && wanted->by_probability;
    for (uint64_t vector = 0; vector < model->vectors.rows; vector++)
        values[vector].high = (double)NAN;
    for (size_t one = 0, pair = 0; one < model->classes; one++) {
        for (size_t other = one + 1; other < model->classes; other++, pair++) {
            kn_pair_weights weights = rechecker->weights[pair];
            if (redo_all || !(fabs(sample->decisions[pair]) > sample->error.bound * weights.error_gain) ||
                (needs_values && kn_values_are_coarse(rechecker, weights, sample->error)))
                sample->decisions[pair] =
                    kn_exact_decision(rechecker->exact, one, other, wanted->data, sample->row, values);
        }
    }
}

static kiln_status check_finite(const rechecking *job, const kn_uncertain_sample *sample)
{
    const kn_libsvm_model *model = job->rechecker->exact->model;
    for (size_t pair = 0; pair < kn_pair_count(model->classes); pair++)
        if (!isfinite(sample->decisions[pair]))
            return kn_refuse_overflow(model->kernel == KILN_SVM_POLYNOMIAL, job->wanted->data, sample->row);
    return KILN_OK;
}

static void conclude(const rechecking *job, const kn_uncertain_sample *sample, double *scratch)
{
    const kn_prediction *wanted = job->wanted;
    const kn_libsvm_model *model = job->rechecker->exact->model;
    size_t count = wanted->by_probability ? model->classes : kn_pair_count(model->classes);
    double label = wanted->by_probability ? kn_most_probable(scratch, model, sample->decisions)
                                          : kn_voted_label(model, sample->decisions);
    if (wanted->labels)
        wanted->labels[sample->position] = label;
    if (wanted->values)
        memcpy(wanted->values + sample->position * count, wanted->by_probability ? scratch : sample->decisions,
               count * sizeof(double));
}

static kiln_status recheck_some(void *user, uint64_t first, uint64_t end)
{
    const rechecking *job = user;
    const kn_libsvm_model *model = job->rechecker->exact->model;
    kn_dd *values = NULL;
    double *scratch = NULL;
    kiln_status status = KN_NEW(values, model->vectors.rows);
    if (status == KILN_OK)
        status = KN_NEW(scratch, job->wanted->by_probability ? kn_probability_room(model->classes) : 0);
    for (uint64_t i = first; i < end && status == KILN_OK; i++) {
        recompute_decisions(job, &job->uncertain[i], values);
        status = check_finite(job, &job->uncertain[i]);
        if (status == KILN_OK)
            conclude(job, &job->uncertain[i], scratch);
    }
    free(scratch);
    free(values);
    return status;
}

kiln_status kn_recheck(const kn_rechecker *rechecker, const kn_prediction *wanted, const kn_uncertain_sample *uncertain,
                       size_t count)
{
    const kiln_svm_data *vectors = &rechecker->exact->vectors;
    rechecking job = {rechecker, wanted, uncertain};
    return kn_run_on_host(&(kn_host_job){"svm predict", count, (double)vectors->rows * kn_exact_cost(vectors),
                                         recheck_some, &job, NULL, NULL, rechecker->threads});
}
