/* Putting a model on a device, and taking it off again. */
#include "svm/predict/predictor.h"

#include "ops/common/tensor.h"

#include <float.h>
#include <math.h>

enum {
    /* A chunk of this many vectors leaves room for a batch of some thousand samples. */
    CHUNK_VECTORS = 8192,
    /* One work-item goes through a class's terms for a vote that underflows, which takes too long for more. */
    MOST_UNDERFLOW_TERMS = 16384
};

/* With a rho below this, kernel values too small for a float can decide a class. */
static const double negligible_rho = 1e-20;

static float narrow(const double *values, size_t i)
{
    return values ? (float)KN_MIN(KN_MAX(values[i], -(double)FLT_MAX), (double)FLT_MAX) : 0;
}

static bool underflow_can_decide(const kn_libsvm_model *model)
{
    bool any = false;
    for (size_t i = 0; i < kn_pair_count(model->classes); i++)
        any = any || fabs(model->rho[i]) < negligible_rho;
    return any && model->kernel == KILN_SVM_RBF && !kiln_svm_is_regression(model->type);
}

static kiln_status upload_pairs(kiln_svm_predictor *predictor, const kiln_svm_model *whole)
{
    const kn_svm_device *device = &predictor->device;
    const kn_libsvm_model *model = &whole->contents;
    kn_bytes pairs = {0};
    for (size_t i = 0; i < predictor->pair_count; i++) {
        double rho = model->rho[i];
        svm_pair pair = {kn_to_wide(device, rho),
                         rho < 0 ? -1.0f : 1.0f,
                         rho == 0 ? -INFINITY : (float)log2(fabs(rho)),
                         narrow(model->sigmoid_a, i),
                         narrow(model->sigmoid_b, i),
                         narrow(&predictor->rechecker.weights[i].error_gain, 0),
                         0};
        kn_bytes_append(&pairs, &pair, sizeof pair);
    }
    KILN_TRY(kn_svm_upload_bytes(device, &predictor->pairs, &pairs));
    if (whole->info.labels)
        KILN_TRY(kn_svm_upload(device, &predictor->class_labels, whole->info.labels, model->classes, sizeof(int32_t)));
    float marks[KILN_SVM_DENSITY_MARKS];
    for (size_t i = 0; i < KILN_SVM_DENSITY_MARKS; i++)
        marks[i] = narrow(model->density_marks, i);
    return model->density_marks ? kn_svm_upload(device, &predictor->marks, marks, 1, sizeof marks) : KILN_OK;
}

static kiln_status upload_expansion(kiln_svm_predictor *predictor, const kn_libsvm_model *model,
                                    kn_expansion *expansion)
{
    const kn_svm_device *device = &predictor->device;
    kn_transform *transform = &predictor->transform;
    const kiln_svm_data *data = &expansion->vectors;
    const kn_point_source source = {&predictor->stats, data, kn_kernel_of_model(model), .count = (uint32_t)data->rows};
    bool is_compact = false;
    KILN_TRY(kn_points_fit_and_load(&predictor->vectors, transform, &is_compact, device, &source));
    kn_transform_complete(transform, predictor->vectors.greatest_norm, expansion->weight);
    predictor->matrix =
        (kn_kernel_matrix){device, &predictor->vectors, &predictor->samples, .function = transform->function};
    kn_rechecker_init(&predictor->rechecker, &predictor->exact, expansion, kn_job_threads(device->kernels.queue));
    predictor->longest_list = expansion->longest_list;
    bool underflows = underflow_can_decide(model);
    predictor->underflow_needs_host =
        underflows && device->kernels.gpu && kn_terms_of_a_class(predictor) > MOST_UNDERFLOW_TERMS;
    predictor->matrix.function.keep_underflow = underflows && !predictor->underflow_needs_host;
    KILN_TRY(device->kernels.gpu ? kn_runs_init(&predictor->runs, device, expansion, predictor->limits.chunk_vectors)
                                 : kn_row_store_request_first(&predictor->store, device, predictor->vectors.count));
    KILN_TRY(kn_points_compute_norms(&predictor->vectors, device, transform->function, NULL));
    KILN_TRY(kn_svm_upload_bytes(device, &predictor->lists, &expansion->lists));
    return kn_svm_upload_bytes(device, &predictor->terms, &expansion->terms);
}

static kiln_status make_resident(kiln_svm_predictor *predictor, kiln_queue *queue, const kiln_svm_model *whole)
{
    const kn_libsvm_model *model = &whole->contents;
    predictor->is_regression = kiln_svm_is_regression(model->type);
    predictor->classes = (uint32_t)model->classes;
    predictor->pair_count = (uint32_t)kn_pair_count(model->classes);
    predictor->model = kn_model_share(whole);
    const double *serials = (const void *)model->vectors.values.data;
    for (size_t i = 0; model->kernel == KILN_SVM_PRECOMPUTED && i < model->vectors.values.size / sizeof *serials; i++)
        predictor->last_serial = KN_MAX(predictor->last_serial, serials[i]);
    KILN_TRY(kn_svm_device_init(&predictor->device, queue, predictor->params.precision, NULL));
    KILN_TRY(kn_exact_model_init(&predictor->exact, model));
    kn_expansion expansion;
    kiln_status status = kn_expand_model(&expansion, &predictor->stats, &predictor->device, &predictor->exact);
    if (status == KILN_OK)
        status = upload_expansion(predictor, model, &expansion);
    kn_expansion_release(&expansion);
    KILN_TRY(status);
    return upload_pairs(predictor, whole);
}

kiln_status kn_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor, const kiln_svm_model *model,
                                const kiln_svm_predictor_params *params, kn_predictor_limits limits)
{
    KN_REQUIRE("create predictor", predictor);
    *predictor = NULL;
    KILN_TRY(kn_check_queue("create predictor", queue));
    KN_REQUIRE("create predictor", model);
    kiln_svm_predictor_params resolved = KILN_SVM_PREDICTOR_PARAMS_INIT;
    KILN_TRY(kn_take_params("create predictor", &resolved, params));
    KILN_TRY(KN_NEW(*predictor, 1));
    (*predictor)->params = resolved;
    (*predictor)->limits = limits;
    kiln_status status = make_resident(*predictor, queue, model);
    if (status != KILN_OK)
        kiln_svm_predictor_destroy(predictor);
    return status;
}

kiln_status kiln_svm_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor, const kiln_svm_model *model,
                                      const kiln_svm_predictor_params *params)
{
    return kn_predictor_create(queue, predictor, model, params, (kn_predictor_limits){CHUNK_VECTORS, UINT64_MAX});
}

void kiln_svm_predictor_destroy(kiln_svm_predictor **predictor)
{
    if (!predictor || !*predictor)
        return;
    kiln_svm_predictor *ending = *predictor;
    kiln_buffer **buffers[] = {&ending->lists,   &ending->terms,          &ending->pairs,         &ending->class_labels,
                               &ending->marks,   &ending->features,       &ending->column_scales, &ending->sums,
                               &ending->scratch, &ending->refused,        &ending->labels,        &ending->values,
                               &ending->totals,  &ending->picked_columns, &ending->next_table};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    kiln_queue_destroy(&ending->upload_queue);
    kn_runs_release(&ending->runs);
    kn_row_store_release(&ending->store);
    kn_kernel_matrix_release(&ending->matrix);
    kn_points_release(&ending->samples);
    kn_points_release(&ending->vectors);
    kn_transform_release(&ending->transform);
    kn_data_stats_release(&ending->stats);
    kn_svm_device_release(&ending->device);
    kn_exact_model_release(&ending->exact);
    kiln_svm_model_destroy(&ending->model);
    free(ending->rechecker.weights);
    for (size_t i = 0; i < KN_COUNT_OF(ending->memories); i++) {
        free(ending->memories[i].points.data);
        free(ending->memories[i].uncertain.data);
    }
    free(ending->decisions.data);
    free(ending->columns.data);
    free(ending->incoming.data);
    free(ending);
    *predictor = NULL;
}

kiln_status kn_predictor_check(const kiln_svm_predictor *predictor, bool needs_probabilities)
{
    KN_REQUIRE("svm predict", predictor);
    KILN_TRY(kn_check_queue("svm predict", predictor->device.kernels.queue));
    if (!needs_probabilities || predictor->model->info.has_probabilities)
        return KILN_OK;
    return KN_INVALID("svm predict: the model has no probabilities%s",
                      predictor->is_regression ? ", since it is a regression" : "; train it with them");
}

kiln_status kn_check_kernel_columns(const kiln_svm_predictor *predictor, double highest_index)
{
    if (predictor->last_serial > 0 && highest_index < predictor->last_serial)
        return KN_INVALID("svm predict: the precomputed kernel needs feature %.0f, but the samples end at feature %.0f",
                          predictor->last_serial, highest_index);
    return KILN_OK;
}
