/* Making a model from arrays, by the rules that libsvm_model.c has for a file; and a linear model's weights. */
#include "svm/model/model.h"

#include "base/number.h"
#include "svm/data/data.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char op[] = "create model";

/* Points `to` at a copy of the elements, and yields a status. */
#define COPY(to, from, count) (((to) = copy_of((from), (count), sizeof *(to))) ? KILN_OK : KILN_ERR_OUT_OF_MEMORY)

static void *copy_of(const void *from, uint64_t count, size_t size)
{
    void *copy = kn_allocate(count, size);
    return copy && count > 0 ? memcpy(copy, from, (size_t)count * size) : copy;
}

static kiln_status copy_numbers(double **to, const double *from, uint64_t count, const char *field)
{
    if (!from && count > 0)
        return KN_INVALID("%s: %s is NULL", op, field);
    for (uint64_t i = 0; i < count; i++)
        if (!isfinite(from[i]))
            return KN_INVALID("%s: %s[%" PRIu64 "] is %s; it must be finite", op, field, i, kn_number(from[i]).text);
    return COPY(*to, from, count);
}

static kiln_status take_kind(kn_libsvm_model *model, const kiln_svm_arrays *arrays)
{
    if ((unsigned)arrays->type > KILN_SVM_NU_SVR)
        return KN_INVALID("%s: %d is no type of SVM", op, (int)arrays->type);
    if ((unsigned)arrays->kernel > KILN_SVM_PRECOMPUTED)
        return KN_INVALID("%s: %d is no kernel", op, (int)arrays->kernel);
    *model = (kn_libsvm_model){.type = arrays->type,
                               .kernel = arrays->kernel,
                               .degree = kn_kernel_has_degree(arrays->kernel) ? arrays->degree : 0,
                               .gamma = kn_kernel_has_gamma(arrays->kernel) ? arrays->gamma : 0,
                               .coef0 = kn_kernel_has_coef0(arrays->kernel) ? arrays->coef0 : 0,
                               .classes = arrays->classes};
    if (model->degree < 0)
        return KN_INVALID("%s: degree is %" PRId32 "; it must not be negative", op, model->degree);
    if (!isfinite(model->gamma) || model->gamma < 0)
        return KN_INVALID("%s: gamma is %s; it must be finite, and not negative", op, kn_number(model->gamma).text);
    if (!isfinite(model->coef0))
        return KN_INVALID("%s: coef0 is %s; it must be finite", op, kn_number(model->coef0).text);
    if (kiln_svm_is_classifier(model->type) ? model->classes < 1 || model->classes > KILN_SVM_MAX_CLASSES
                                            : model->classes != 2)
        return KN_INVALID("%s: %zu classes; a classifier has from 1 to %d, and any other type 2", op, model->classes,
                          KILN_SVM_MAX_CLASSES);
    return KILN_OK;
}

static kiln_status check_serial(const kn_sparse *vectors, uint64_t row)
{
    const kiln_svm_data view = kn_sparse_view(vectors);
    kn_svm_row span = kn_svm_row_of(&view, row);
    if (span.end - span.first != 1 || !kn_is_serial(kn_svm_serial(&view, row)))
        return KN_INVALID(
            "%s: vector %" PRIu64
            " must hold just a whole serial number from 1, at feature index 0, since the kernel is precomputed",
            op, row);
    return KILN_OK;
}

/* A sparse vector keeps the zeros that it stores, as one in a file does. */
static kiln_status take_vectors(kn_libsvm_model *model, const kiln_svm_data *given)
{
    kiln_svm_data vectors;
    KILN_TRY(kn_svm_take_data(op, &vectors, given));
    if (vectors.rows > (model->classes == 1 ? 0 : INT32_MAX))
        return KN_INVALID("%s: %" PRIu64 " support vectors; the limit is 2^31 - 1, or 0 for a single class", op,
                          vectors.rows);
    for (uint64_t row = 0; row < vectors.rows; row++) {
        KILN_TRY(kn_svm_check_row(&vectors, row));
        kn_svm_row span = kn_svm_row_of(&vectors, row);
        for (uint64_t at = span.first; at < span.end; at++)
            if (vectors.row_starts || kn_svm_value(&vectors, at) != 0)
                kn_sparse_add(&model->vectors, kn_svm_index(&vectors, span, at), kn_svm_value(&vectors, at));
        KILN_TRY(kn_sparse_end_row(&model->vectors));
        if (model->kernel == KILN_SVM_PRECOMPUTED)
            KILN_TRY(check_serial(&model->vectors, row));
    }
    return KILN_OK;
}

static kiln_status take_classes(kn_libsvm_model *model, const kiln_svm_arrays *arrays)
{
    if (!arrays->labels || !arrays->class_sizes)
        return KN_INVALID("%s: a classifier needs labels and class_sizes", op);
    uint64_t total = 0;
    for (size_t i = 0; i < model->classes; i++) {
        total += arrays->class_sizes[i] <= INT32_MAX ? arrays->class_sizes[i] : UINT32_MAX;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (arrays->labels[earlier] == arrays->labels[i])
                return KN_INVALID("%s: %" PRId32 " is the label of two classes", op, arrays->labels[i]);
    }
    if (total != model->vectors.rows)
        return KN_INVALID("%s: class_sizes do not add up to the %" PRIu64 " support vectors", op, model->vectors.rows);
    KILN_TRY(COPY(model->labels, arrays->labels, model->classes));
    return COPY(model->class_sizes, arrays->class_sizes, model->classes);
}

static kiln_status take_probabilities(kn_libsvm_model *model, const kiln_svm_arrays *arrays)
{
    size_t pairs = kn_pair_count(model->classes);
    if (kiln_svm_is_classifier(model->type) && (arrays->probability_a || arrays->probability_b)) {
        KILN_TRY(copy_numbers(&model->sigmoid_a, arrays->probability_a, pairs, "probability_a"));
        KILN_TRY(copy_numbers(&model->sigmoid_b, arrays->probability_b, pairs, "probability_b"));
    } else if (kiln_svm_is_regression(model->type) && arrays->probability_a) {
        KILN_TRY(copy_numbers(&model->sigmoid_a, arrays->probability_a, 1, "probability_a"));
        if (model->sigmoid_a[0] < 0)
            return KN_INVALID("%s: probability_a, the scale of the errors, is negative", op);
    } else if (model->type == KILN_SVM_ONE_CLASS && arrays->density_marks) {
        KILN_TRY(copy_numbers(&model->density_marks, arrays->density_marks, KILN_SVM_DENSITY_MARKS, "density_marks"));
        if (!kn_density_marks_ascend(model->density_marks))
            return KN_INVALID("%s: density_marks do not ascend", op);
    }
    return KILN_OK;
}

static kiln_status take_scaling(kn_preamble *preamble, const kiln_svm_scaling_info *info)
{
    if (info->scales_labels)
        return KN_INVALID("%s: a model cannot scale its labels", op);
    kiln_svm_range *features = NULL;
    KILN_TRY(COPY(features, info->features, info->feature_count));
    preamble->scales = true;
    preamble->scaling.info = *info;
    preamble->scaling.info.features = features;
    return KILN_OK;
}

static kiln_status take_arrays(kiln_svm_model *model, const kiln_svm_arrays *arrays, const kiln_svm_scaling *scaling)
{
    kn_libsvm_model *contents = &model->contents;
    KILN_TRY(take_kind(contents, arrays));
    if (scaling && contents->kernel == KILN_SVM_PRECOMPUTED)
        return KN_INVALID("%s: a precomputed kernel cannot be scaled", op);
    if (!arrays->vectors)
        return KN_INVALID("%s: vectors is NULL", op);
    KILN_TRY(take_vectors(contents, arrays->vectors));
    if (kiln_svm_is_classifier(contents->type))
        KILN_TRY(take_classes(contents, arrays));
    uint64_t rows = contents->vectors.rows;
    KILN_TRY(
        copy_numbers(&contents->coefficients, arrays->coefficients, rows * (contents->classes - 1), "coefficients"));
    KILN_TRY(copy_numbers(&contents->rho, arrays->rho, kn_pair_count(contents->classes), "rho"));
    KILN_TRY(take_probabilities(contents, arrays));
    if (arrays->rows)
        KILN_TRY(COPY(model->support_rows, arrays->rows, rows));
    return scaling ? take_scaling(&model->preamble, &scaling->info) : KILN_OK;
}

kiln_status kiln_svm_model_create(kiln_svm_model **model, const kiln_svm_arrays *arrays,
                                  const kiln_svm_scaling *scaling)
{
    KN_REQUIRE(op, model);
    *model = NULL;
    KN_REQUIRE(op, arrays);
    kiln_svm_arrays taken = KILN_SVM_ARRAYS_INIT;
    KILN_TRY(kn_take_params(op, &taken, arrays));
    KILN_TRY(KN_NEW(*model, 1));
    kiln_status status = take_arrays(*model, &taken, scaling);
    if (status == KILN_OK)
        kn_model_describe(*model);
    else
        kiln_svm_model_destroy(model);
    return status;
}

/* Adds the support vectors from `first` up to `end`, each times its coefficient in one column. */
static void add_vectors(double *weights, const kiln_svm_arrays *arrays, uint64_t first, uint64_t end, size_t column)
{
    for (uint64_t row = first; row < end; row++) {
        double coefficient = arrays->coefficients[row * (arrays->classes - 1) + column];
        kn_svm_row span = kn_svm_row_of(arrays->vectors, row);
        for (uint64_t at = span.first; at < span.end; at++)
            weights[arrays->vectors->indices[at]] += coefficient * kn_svm_value(arrays->vectors, at);
    }
}

static void add_pair(double *weights, const kiln_svm_arrays *arrays, size_t pair)
{
    size_t earlier = 0;
    for (; pair >= arrays->classes - 1 - earlier; earlier++)
        pair -= arrays->classes - 1 - earlier;
    size_t later = earlier + 1 + pair;
    uint64_t first = 0;
    for (size_t own = 0; own <= later; first += arrays->class_sizes[own++])
        if (own == earlier || own == later)
            add_vectors(weights, arrays, first, first + arrays->class_sizes[own],
                        kn_coefficient_column(own, earlier + later - own));
}

kiln_status kiln_svm_model_weights(const kiln_svm_model *model, double *weights, size_t count, size_t pair)
{
    KN_REQUIRE("model weights", model);
    KN_REQUIRE("model weights", weights);
    if (model->info.kernel != KILN_SVM_LINEAR)
        return KN_INVALID("model weights: the kernel is %d; only the linear one has weights", (int)model->info.kernel);
    if (pair >= model->info.pairs)
        return KN_INVALID("model weights: pair is %zu, but the model has %zu", pair, model->info.pairs);
    if (count < model->vectors.columns)
        return KN_INVALID("model weights: count is %zu, but the model needs %" PRIu64, count, model->vectors.columns);
    memset(weights, 0, count * sizeof *weights);
    if (kiln_svm_is_classifier(model->info.type))
        add_pair(weights, &model->arrays, pair);
    else
        add_vectors(weights, &model->arrays, 0, model->vectors.rows, 0);
    return KILN_OK;
}
