/* Checking the parameters of a training. */
#include "svm/train/train.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

/* Float pairs hold a C within these limits, and its products with kernel values, in full. */
static const double least_c = 1e-20;
static const double greatest_c = 1e20;
static const double greatest_epsilon = 1e30;

static kiln_status check_positive(const char *op, const char *name, double value)
{
    if (value > 0 && isfinite(value))
        return KILN_OK;
    return KN_INVALID("%s: %s is %s; it must be positive and finite", op, name, kn_number(value).text);
}

static kiln_status check_not_negative(const char *op, const char *name, double value)
{
    if (value >= 0 && isfinite(value))
        return KILN_OK;
    return KN_INVALID("%s: %s is %s; it must be finite, and not negative", op, name, kn_number(value).text);
}

kiln_status kn_svm_check_c(const char *op, double c)
{
    KILN_TRY(check_positive(op, "C", c));
    if (c < least_c || c > greatest_c)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: C is %s; the limits are 1e-20 and 1e20", op, kn_number(c).text);
    return KILN_OK;
}

kiln_status kn_svm_check_gamma(const char *op, double gamma)
{
    return gamma == KILN_SVM_GAMMA_AUTO ? KILN_OK : check_not_negative(op, "gamma", gamma);
}

static kiln_status check_kernel(const char *op, kiln_svm_params *params)
{
    if ((unsigned)params->kernel > KILN_SVM_PRECOMPUTED)
        return KN_INVALID("%s: kernel %d is not a kiln_svm_kernel", op, (int)params->kernel);
    params->gamma = kn_kernel_has_gamma(params->kernel) ? params->gamma : 0;
    params->coef0 = kn_kernel_has_coef0(params->kernel) ? params->coef0 : 0;
    params->degree = kn_kernel_has_degree(params->kernel) ? params->degree : 0;
    if (!isfinite(params->coef0))
        return KN_INVALID("%s: coef0 is %s; it must be finite", op, kn_number(params->coef0).text);
    if (params->degree < 0)
        return KN_INVALID("%s: the degree is %" PRId32 "; it must not be negative", op, params->degree);
    return kn_svm_check_gamma(op, params->gamma);
}

static kiln_status check_type(const char *op, const kiln_svm_params *params)
{
    kiln_svm_type type = params->type;
    if ((unsigned)type > KILN_SVM_NU_SVR)
        return KN_INVALID("%s: type %d is not a kiln_svm_type", op, (int)type);
    if (kn_type_has_c(type))
        KILN_TRY(kn_svm_check_c(op, params->c));
    if (type != KILN_SVM_C_SVC && type != KILN_SVM_EPSILON_SVR && !(params->nu > 0 && params->nu <= 1))
        return KN_INVALID("%s: nu is %s; it must be above 0, and at most 1", op, kn_number(params->nu).text);
    if (type == KILN_SVM_EPSILON_SVR && !(params->epsilon >= 0 && params->epsilon <= greatest_epsilon))
        return KN_INVALID("%s: epsilon is %s; it must be from 0 to 1e30", op, kn_number(params->epsilon).text);
    if (type == KILN_SVM_C_SVC && params->class_weight_count > 0)
        KN_REQUIRE(op, params->class_weights);
    for (size_t i = 0; type == KILN_SVM_C_SVC && i < params->class_weight_count; i++)
        KILN_TRY(check_not_negative(op, "a class's weight", params->class_weights[i].weight));
    return KILN_OK;
}

kiln_status kn_svm_take_params(const char *op, kiln_svm_params *taken, const kiln_svm_params *given)
{
    *taken = (kiln_svm_params)KILN_SVM_PARAMS_INIT;
    KILN_TRY(kn_take_params(op, taken, given));
    KILN_TRY(check_type(op, taken));
    KILN_TRY(check_kernel(op, taken));
    return check_positive(op, "tolerance", taken->tolerance);
}

/* The total weight of a class's rows, and the greatest weight of one. */
typedef struct class_weight {
    uint32_t class_number;
    double total;
    double greatest;
} class_weight;

static class_weight weigh_class(const kn_training_set *set, uint32_t c)
{
    class_weight own = {c, 0, 0};
    for (uint32_t i = set->classes.starts[c]; i < set->classes.starts[c + 1]; i++) {
        double weight = set->weights ? set->weights[set->classes.rows[i]] : 1;
        own.total += weight;
        own.greatest = KN_MAX(own.greatest, weight);
    }
    return own;
}

double kn_svm_resolve_gamma(double gamma, const kn_training_set *set)
{
    int64_t highest_index = (int64_t)set->data.columns - 1 + set->data.first_index;
    if (gamma != KILN_SVM_GAMMA_AUTO)
        return gamma;
    return highest_index > 0 ? 1 / (double)highest_index : 0;
}

kiln_status kn_svm_check_weights(const char *op, const kiln_svm_params *params, const kn_training_set *set)
{
    const int32_t *labels = set->classes.labels;
    class_weight lightest = {0, HUGE_VAL, 0};
    class_weight heaviest = {0, 0, 0};
    for (uint32_t c = 0; c < set->classes.count; c++) {
        class_weight own = weigh_class(set, c);
        double bound =
            (kn_type_has_c(params->type) ? params->c : 1) * kn_class_factor(params, labels[c]) * own.greatest;
        if (bound > greatest_c || (bound > 0 && bound < least_c))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: C times the weights reaches %s; the limits are 1e-20 and 1e20",
                           op, kn_number(bound).text);
        lightest = own.total < lightest.total ? own : lightest;
        heaviest = own.total > heaviest.total ? own : heaviest;
    }
    if (params->type == KILN_SVM_NU_SVC && params->nu * (lightest.total + heaviest.total) / 2 > lightest.total)
        return KN_INVALID("%s: a nu of %s is infeasible; classes %" PRId32 " and %" PRId32 " allow at most %s", op,
                          kn_number(params->nu).text, labels[lightest.class_number], labels[heaviest.class_number],
                          kn_number(2 * lightest.total / (lightest.total + heaviest.total)).text);
    return KILN_OK;
}
