/* LIBSVM's result lines, to the letter, since its users' scripts read them. */
#include "results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *equivalent_name(kiln_svm_type type)
{
    return type == KILN_SVM_NU_SVC ? "C" : type == KILN_SVM_NU_SVR ? "epsilon" : "nu";
}

static void print_fit(kiln_svm_type type, const kiln_svm_fit *fit)
{
    if (fit->converged)
        printf("optimization finished, #iter = %" PRIu64 "\n", fit->iterations);
    else
        printf("optimization stalled at a gap of %g, #iter = %" PRIu64 "\n", fit->gap, fit->iterations);
    if (!isnan(fit->equivalent))
        printf("%s = %f\n", equivalent_name(type), fit->equivalent);
    printf("obj = %f, rho = %f\n", fit->objective, fit->rho);
    printf("nSV = %" PRIu64 ", nBSV = %" PRIu64 "\n", fit->support_vectors, fit->bounded_support_vectors);
}

/* svm-train has a space before the value, and svm-predict has none. */
static void print_laplace_scale(const kiln_svm_model_info *info, const char *space)
{
    printf("Prob. model for test data: target value = predicted value + z,\n"
           "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=%s%g\n",
           space, info->laplace_scale);
}

void cli_print_training(const kiln_svm_model *model)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    if (!isnan(info->laplace_scale))
        print_laplace_scale(info, " ");
    for (size_t pair = 0; pair < info->pairs; pair++)
        print_fit(info->type, kiln_svm_model_fit(model, pair));
    if (kiln_svm_is_classifier(info->type))
        printf("Total nSV = %" PRIu64 "\n", info->support_vectors);
}

static void print_regression(const kiln_svm_score *score, const char *before, const char *after)
{
    printf("%sMean squared error = %g%s\n", before, score->mean_squared_error, after);
    printf("%sSquared correlation coefficient = %g%s\n", before, score->squared_correlation, after);
}

void cli_print_validation(kiln_svm_type type, const kiln_svm_score *score)
{
    if (kiln_svm_is_regression(type))
        print_regression(score, "Cross Validation ", "");
    else
        printf("Cross Validation Accuracy = %g%%\n", 100 * score->accuracy);
}

void cli_print_probability_note(const kiln_svm_model_info *info, bool wanted)
{
    bool has_scale = !isnan(info->laplace_scale);
    if (wanted && has_scale)
        print_laplace_scale(info, "");
    else if (!wanted && (has_scale || info->has_probabilities))
        puts("Model supports probability estimates, but disabled in prediction.");
}

void cli_print_test(kiln_svm_type type, const kiln_svm_score *score, uint64_t rows)
{
    if (kiln_svm_is_regression(type))
        print_regression(score, "", " (regression)");
    else
        printf("Accuracy = %g%% (%.0f/%" PRIu64 ") (classification)\n", 100 * score->accuracy,
               score->accuracy * (double)rows, rows);
}
