#include "svm/model/model.h"

#include "base/file.h"

#include <math.h>
#include <string.h>

static void point_at_arrays(kiln_svm_model *model)
{
    const kn_libsvm_model *contents = &model->contents;
    model->vectors = kn_sparse_view(&contents->vectors);
    model->arrays = (kiln_svm_arrays){
        .size = sizeof model->arrays,
        .type = contents->type,
        .kernel = contents->kernel,
        .degree = model->info.degree,
        .gamma = model->info.gamma,
        .coef0 = model->info.coef0,
        .classes = contents->classes,
        .labels = contents->labels,
        .class_sizes = contents->class_sizes,
        .vectors = &model->vectors,
        .coefficients = contents->coefficients,
        .rho = contents->rho,
        .probability_a = contents->sigmoid_a,
        .probability_b = contents->sigmoid_b,
        .density_marks = contents->density_marks,
        .rows = model->support_rows,
    };
}

void kn_model_describe(kiln_svm_model *model)
{
    static const int32_t inside_and_outside[] = {1, -1};
    const kn_libsvm_model *contents = &model->contents;
    bool is_regression = kiln_svm_is_regression(contents->type);
    model->info = (kiln_svm_model_info){
        .type = contents->type,
        .kernel = contents->kernel,
        .classes = contents->classes,
        .pairs = kn_pair_count(contents->classes),
        .support_vectors = contents->vectors.rows,
        .labels = contents->type == KILN_SVM_ONE_CLASS ? inside_and_outside : contents->labels,
        .gamma = kn_kernel_has_gamma(contents->kernel) ? contents->gamma : 0,
        .coef0 = kn_kernel_has_coef0(contents->kernel) ? contents->coef0 : 0,
        .degree = kn_kernel_has_degree(contents->kernel) ? contents->degree : 0,
        .has_probabilities = !is_regression && (contents->sigmoid_a || contents->density_marks),
        .laplace_scale = is_regression && contents->sigmoid_a ? contents->sigmoid_a[0] : (double)NAN,
        .columns = kn_column_count(&model->preamble),
        .features = model->preamble.features,
        .scales = model->preamble.scales,
    };
    point_at_arrays(model);
}

/* Frees the text. */
static kiln_status parse_text(kiln_svm_model **model, kn_bytes *text, const char *name)
{
    kiln_status status = kn_bytes_status(text);
    if (status == KILN_OK)
        status = KN_NEW(*model, 1);
    if (status == KILN_OK)
        status = kn_model_file_parse(&(*model)->preamble, &(*model)->contents, text, name);
    free(text->data);
    if (status == KILN_OK)
        kn_model_describe(*model);
    else
        kiln_svm_model_destroy(model);
    return status;
}

kiln_status kiln_svm_model_load(kiln_svm_model **model, const char *path)
{
    KN_REQUIRE("load model", model);
    *model = NULL;
    KN_REQUIRE("load model", path);
    kn_bytes text;
    KILN_TRY(kn_load_file(&text, path));
    return parse_text(model, &text, path);
}

kiln_status kiln_svm_model_parse(kiln_svm_model **model, const void *bytes, size_t size)
{
    KN_REQUIRE("parse model", model);
    *model = NULL;
    if (size > 0)
        KN_REQUIRE("parse model", bytes);
    kn_bytes text = {0};
    kn_bytes_append(&text, bytes, size);
    return parse_text(model, &text, "model");
}

kiln_status kiln_svm_model_save(const kiln_svm_model *model, const char *path)
{
    KN_REQUIRE("save model", model);
    KN_REQUIRE("save model", path);
    kn_bytes text = {0};
    kiln_status status = kn_model_file_print(&text, &model->preamble, &model->contents);
    if (status == KILN_OK)
        status = kn_save_file(path, &(kn_span){text.data, text.size}, 1);
    free(text.data);
    return status;
}

static kiln_status copy_out(void *bytes, size_t capacity, size_t *size, const kn_bytes *text)
{
    *size = text->size;
    if (!bytes)
        return KILN_OK;
    if (capacity < text->size)
        return KN_INVALID("serialize model: the capacity is %zu bytes, but the model needs %zu", capacity, text->size);
    memcpy(bytes, text->data, text->size);
    return KILN_OK;
}

kiln_status kiln_svm_model_serialize(const kiln_svm_model *model, void *bytes, size_t capacity, size_t *size)
{
    KN_REQUIRE("serialize model", size);
    *size = 0;
    KN_REQUIRE("serialize model", model);
    if (capacity > 0)
        KN_REQUIRE("serialize model", bytes);
    kn_bytes text = {0};
    kiln_status status = kn_model_file_print(&text, &model->preamble, &model->contents);
    if (status == KILN_OK)
        status = copy_out(bytes, capacity, size, &text);
    free(text.data);
    return status;
}

kiln_svm_model *kn_model_share(const kiln_svm_model *model)
{
    /* The count of sharers is no part of what the caller holds constant. */
    kiln_svm_model *shared = kn_drop_const(model);
    shared->sharers++;
    return shared;
}

void kiln_svm_model_destroy(kiln_svm_model **model)
{
    if (model && *model && (*model)->sharers-- == 0) {
        kn_preamble_release(&(*model)->preamble);
        kn_libsvm_model_release(&(*model)->contents);
        free((*model)->fits);
        free((*model)->support_rows);
        free(*model);
    }
    if (model)
        *model = NULL;
}

const kiln_svm_model_info *kiln_svm_model_describe(const kiln_svm_model *model)
{
    return model ? &model->info : NULL;
}

const kiln_svm_fit *kiln_svm_model_fit(const kiln_svm_model *model, size_t pair)
{
    return model && model->fits && pair < model->info.pairs ? &model->fits[pair] : NULL;
}

const kiln_svm_scaling *kiln_svm_model_scaling(const kiln_svm_model *model)
{
    return model && model->preamble.scales ? &model->preamble.scaling : NULL;
}

const kiln_svm_arrays *kiln_svm_model_arrays(const kiln_svm_model *model)
{
    return model ? &model->arrays : NULL;
}
