#include "svm/predict/expansion.h"

#include <float.h>
#include <math.h>

static const double greatest_weight = 1e28; /* A float still holds the sum of 2^31 of these. */

static kiln_status check_range(const kn_libsvm_model *model)
{
    uint64_t count = model->vectors.rows * (model->classes - 1);
    if (count > UINT32_MAX || model->vectors.rows > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm predict: the model has 2^31 support vectors, or 2^32 coefficients");
    for (uint64_t i = 0; i < count; i++)
        if (fabs(model->coefficients[i]) > greatest_weight)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm predict: the model has a coefficient beyond 1e28");
    for (size_t pair = 0; pair < kn_pair_count(model->classes); pair++)
        if (fabs(model->rho[pair]) > (double)FLT_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm predict: the model has a rho beyond 3e38");
    return KILN_OK;
}

static void add_term(kn_expansion *expansion, const kn_svm_device *device, double weight, uint32_t row)
{
    kn_bytes_append(&expansion->terms, &(svm_term){kn_to_wide(device, weight), row, 0}, sizeof(svm_term));
    expansion->total += fabs(weight);
    expansion->squares += weight * weight;
}

/* Ends the list that has the terms from `*first` on. */
static void end_list(kn_expansion *expansion, uint32_t *first)
{
    const svm_list list = {*first, (uint32_t)(expansion->terms.size / sizeof(svm_term)) - *first};
    kn_bytes_append(&expansion->lists, &list, sizeof list);
    expansion->longest_list = KN_MAX(expansion->longest_list, list.count);
    *first += list.count;
    const kn_pair_weights weights = {sqrt(expansion->squares),
                                     kn_error_gain(expansion->total, sqrt(expansion->squares))};
    kn_bytes_append(&expansion->pair_weights, &weights, sizeof weights);
    expansion->weight += expansion->total;
    expansion->total = expansion->squares = 0;
}

static void list_class(kn_expansion *expansion, const kn_svm_device *device, const kn_exact_model *exact, size_t own,
                       size_t other)
{
    const kn_libsvm_model *model = exact->model;
    for (uint32_t row = (uint32_t)exact->starts[own]; row < exact->starts[own + 1]; row++) {
        double weight = model->coefficients[row * (model->classes - 1) + kn_coefficient_column(own, other)];
        if (weight != 0)
            add_term(expansion, device, weight, row);
    }
}

static kiln_status list_pairs(kn_expansion *expansion, const kn_svm_device *device, const kn_exact_model *exact)
{
    uint32_t first_term = 0;
    for (size_t i = 0; i < exact->model->classes; i++) {
        for (size_t j = i + 1; j < exact->model->classes; j++) {
            list_class(expansion, device, exact, i, j);
            list_class(expansion, device, exact, j, i);
            end_list(expansion, &first_term);
        }
    }
    KILN_TRY(kn_bytes_status(&expansion->lists));
    KILN_TRY(kn_bytes_status(&expansion->pair_weights));
    return kn_bytes_status(&expansion->terms);
}

static kiln_status add_up_list(kn_expansion *expansion, const kn_data_stats *stats, const kn_svm_device *device,
                               svm_list list)
{
    const kiln_svm_data *vectors = &expansion->vectors;
    const svm_term *terms = (const void *)expansion->terms.data;
    kn_sparse_room room;
    KILN_TRY(kn_sparse_reserve(&expansion->own_vectors, &room, stats->features));
    for (size_t feature = 0; feature < stats->features; feature++) {
        room.indices[feature] = stats->indices[feature];
        room.values[feature] = 0;
    }
    for (uint32_t t = list.first; t < list.first + list.count; t++) {
        kn_svm_row span = kn_svm_row_of(vectors, terms[t].row);
        for (uint64_t at = span.first; at < span.end; at++)
            if (kn_svm_value(vectors, at) != 0)
                room.values[kn_feature_number(stats, kn_svm_index(vectors, span, at)) - 1] +=
                    kn_from_wide(device, terms[t].weight) * kn_svm_value(vectors, at);
    }
    return kn_sparse_commit_row(&expansion->own_vectors, stats->features);
}

static kiln_status collapse(kn_expansion *expansion, kn_data_stats *stats, const kn_svm_device *device, uint32_t pairs)
{
    const svm_list *lists = (const void *)expansion->lists.data;
    for (uint32_t pair = 0; pair < pairs; pair++)
        KILN_TRY(add_up_list(expansion, stats, device, lists[pair]));
    expansion->vectors = kn_sparse_view(&expansion->own_vectors);
    expansion->lists.size = expansion->terms.size = expansion->pair_weights.size = 0;
    expansion->longest_list = 0;
    expansion->weight = 0;
    for (uint32_t pair = 0, first = 0; pair < pairs; pair++) {
        add_term(expansion, device, 1, pair);
        end_list(expansion, &first);
    }
    kn_data_stats_release(stats);
    return kn_data_stats_init(stats, &expansion->vectors, KILN_SVM_LINEAR, kn_job_threads(device->kernels.queue));
}

/* The weights may have only the 46 bits of a float pair, and what their sum loses is then multiplied by a sample. */
static bool adds_up_exactly(const kn_expansion *expansion, uint32_t pairs)
{
    const kn_pair_weights *weights = (const void *)expansion->pair_weights.data;
    kn_largest largest = {0};
    double error_gain = 0;
    for (uint64_t row = 0; row < expansion->vectors.rows; row++)
        kn_svm_note_largest(&largest, &expansion->vectors, row);
    for (uint32_t pair = 0; pair < pairs; pair++)
        error_gain = fmax(error_gain, weights[pair].error_gain);
    return 0x1p-46 * error_gain * largest.value * largest.value < 1e-8;
}

kiln_status kn_expand_model(kn_expansion *expansion, kn_data_stats *stats, const kn_svm_device *device,
                            const kn_exact_model *exact)
{
    const kn_libsvm_model *model = exact->model;
    *expansion = (kn_expansion){.vectors = exact->vectors};
    KILN_TRY(check_range(model));
    KILN_TRY(list_pairs(expansion, device, exact));
    KILN_TRY(kn_data_stats_init(stats, &expansion->vectors, model->kernel, kn_job_threads(device->kernels.queue)));
    uint32_t pairs = (uint32_t)kn_pair_count(model->classes);
    bool is_less = (uint64_t)pairs * stats->features < stats->nonzeros;
    /* A one-class model's terms do not cancel, so one float product of their sum would lose what the wide sum keeps. */
    bool collapses = model->kernel == KILN_SVM_LINEAR && model->type != KILN_SVM_ONE_CLASS && is_less &&
                     adds_up_exactly(expansion, pairs);
    return collapses ? collapse(expansion, stats, device, pairs) : KILN_OK;
}

void kn_expansion_release(kn_expansion *expansion)
{
    kn_sparse_release(&expansion->own_vectors);
    free(expansion->lists.data);
    free(expansion->pair_weights.data);
    free(expansion->terms.data);
    *expansion = (kn_expansion){0};
}
