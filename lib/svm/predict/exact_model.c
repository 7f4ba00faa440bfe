#include "svm/predict/exact_model.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>

enum {
    LEAST_SWEEPS = 100 /* This and the next two constants are LIBSVM's. */
};

static const double least_probability = 1e-7;
static const double coupling_tolerance = 0.005;

kiln_status kn_exact_model_init(kn_exact_model *exact, const kn_libsvm_model *model)
{
    /* Nothing is known of the samples to come. */
    kn_exact_kernel kernel = kn_exact_kernel_for(kn_kernel_of_model(model), (kn_float_error){.bound = HUGE_VAL}, 1);
    *exact = (kn_exact_model){model, kernel, kn_sparse_view(&model->vectors), NULL};
    KILN_TRY(KN_NEW(exact->starts, model->classes + 1));
    /* A model that is not a classifier has all its vectors in the first of two classes. */
    for (size_t i = 0; i < model->classes; i++)
        exact->starts[i + 1] = model->class_sizes ? exact->starts[i] + model->class_sizes[i] : model->vectors.rows;
    return KILN_OK;
}

void kn_exact_model_release(kn_exact_model *exact)
{
    free(exact->starts);
    exact->starts = NULL;
}

double kn_exact_decision(const kn_exact_model *exact, size_t one, size_t other, const kiln_svm_data *samples,
                         uint64_t sample, kn_dd *values)
{
    const kn_libsvm_model *model = exact->model;
    const size_t classes[] = {one, other};
    kn_dd sum = kn_dd_of(0);
    for (size_t side = 0; side < 2; side++) {
        size_t column = kn_coefficient_column(classes[side], classes[1 - side]);
        for (uint64_t vector = exact->starts[classes[side]]; vector < exact->starts[classes[side] + 1]; vector++) {
            double weight = model->coefficients[vector * (model->classes - 1) + column];
            if (weight == 0)
                continue;
            kn_dd value = values && !isnan(values[vector].high)
                              ? values[vector]
                              : kn_exact_value(&exact->kernel, samples, sample, &exact->vectors, vector);
            if (values)
                values[vector] = value;
            sum = kn_add_term(&exact->kernel, sum, weight, value);
        }
    }
    return kn_dd_subtract(sum, kn_dd_of(model->rho[kn_pair_number(model->classes, one, other)])).high;
}

double kn_voted_label(const kn_libsvm_model *model, const double *decisions)
{
    if (!kiln_svm_is_classifier(model->type))
        return kiln_svm_is_regression(model->type) ? *decisions : *decisions > 0 ? 1 : -1;
    size_t winner = 0;
    size_t most_votes = 0;
    for (size_t one = 0; one < model->classes; one++) {
        size_t votes = 0;
        for (size_t other = 0; other < model->classes; other++)
            votes += other != one && (decisions[kn_pair_number(model->classes, one, other)] > 0) == (one < other);
        winner = votes > most_votes ? one : winner;
        most_votes = KN_MAX(most_votes, votes);
    }
    return model->labels[winner];
}

/* Wu, Lin and Weng's second method: minimise p Q p over the probabilities p, one at a time. */
typedef struct coupling {
    size_t classes;
    double *probabilities;
    double *products; /* The vector Q p. */
    double *diagonal;
    double *earlier_wins; /* The probability of each pair's earlier class. */
} coupling;

static double given_pair(const coupling *own, size_t one, size_t other)
{
    double earlier = own->earlier_wins[kn_pair_number(own->classes, one, other)];
    return one < other ? earlier : 1 - earlier;
}

static double element_of(const coupling *own, size_t a, size_t b)
{
    return a == b ? own->diagonal[a] : -given_pair(own, a, b) * given_pair(own, b, a);
}

/* Improves each probability once. Gives false, and changes nothing, once they are close enough. */
static bool sweep(const coupling *own)
{
    double total = 0;
    double worst = 0;
    for (size_t a = 0; a < own->classes; a++) {
        own->products[a] = 0;
        for (size_t b = 0; b < own->classes; b++)
            own->products[a] += element_of(own, a, b) * own->probabilities[b];
        total += own->products[a] * own->probabilities[a];
    }
    for (size_t a = 0; a < own->classes; a++)
        worst = fmax(worst, fabs(own->products[a] - total));
    if (worst < coupling_tolerance / (double)own->classes)
        return false;
    for (size_t a = 0; a < own->classes; a++) {
        double step = (total - own->products[a]) / own->diagonal[a];
        total = (total + step * (step * own->diagonal[a] + 2 * own->products[a])) / (1 + step) / (1 + step);
        own->probabilities[a] += step;
        for (size_t b = 0; b < own->classes; b++) {
            own->products[b] = (own->products[b] + step * element_of(own, a, b)) / (1 + step);
            own->probabilities[b] /= 1 + step;
        }
    }
    return true;
}

static void couple(const coupling *own)
{
    for (size_t a = 0; a < own->classes; a++) {
        own->diagonal[a] = 0;
        for (size_t b = 0; b < own->classes; b++)
            own->diagonal[a] += b == a ? 0 : given_pair(own, b, a) * given_pair(own, b, a);
        own->probabilities[a] = own->classes == 2 ? given_pair(own, a, 1 - a) : 1 / (double)own->classes;
    }
    size_t sweeps = own->classes > 2 ? KN_MAX(own->classes, LEAST_SWEEPS) : 0;
    while (sweeps > 0 && sweep(own))
        sweeps--;
}

double kn_most_probable(double *room, const kn_libsvm_model *model, const double *decisions)
{
    size_t classes = model->classes;
    if (model->density_marks) {
        size_t passed = 0;
        for (size_t i = 0; i < KILN_SVM_DENSITY_MARKS; i++)
            passed += *decisions >= model->density_marks[i];
        room[0] = fmin(fmax((double)passed / KILN_SVM_DENSITY_MARKS, 0.001), 0.999);
        room[1] = 1 - room[0];
        return kn_voted_label(model, decisions);
    }
    const coupling own = {classes, room, room + classes, room + 2 * classes, room + 3 * classes};
    for (size_t pair = 0; pair < kn_pair_count(classes); pair++) {
        double earlier = 1 / (1 + exp(decisions[pair] * model->sigmoid_a[pair] + model->sigmoid_b[pair]));
        own.earlier_wins[pair] = fmin(fmax(earlier, least_probability), 1 - least_probability);
    }
    couple(&own);
    size_t winner = 0;
    for (size_t a = 1; a < classes; a++)
        winner = room[a] > room[winner] ? a : winner;
    return model->labels[winner];
}
