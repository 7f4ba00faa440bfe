/* svm-train's options, as the library's params. */
#include "training.h"

#include "base/arith.h"

#include <math.h>

/* Those that need more than storing. A number that was not given is NaN. */
typedef struct given {
    int64_t type;
    int64_t kernel;
    int64_t degree;
    int64_t probability;
    int64_t shrinking; /* a hint for LIBSVM's solver, which changes no result */
    int64_t folds;
    int64_t seed;
    double c;
    double gamma;
    double megabytes;
} given;

/* Their labels are found once the data is read, since a sheet may name its classes. */
static int take_class_weights(cli_training *training, const char *command)
{
    const kn_bytes *list = &training->class_keys;
    const cli_keyed_number *items = (const void *)list->data;
    size_t count = list->size / sizeof *items;
    if (kn_bytes_status(list) != KILN_OK || KN_NEW(training->class_weights, count) != KILN_OK)
        return cli_exit_status(KILN_ERR_OUT_OF_MEMORY);
    for (size_t i = 0; i < count; i++) {
        const char *key = items[i].key;
        kiln_svm_class_weight *weight = &training->class_weights[i];
        if (!*key)
            return cli_usage_error(command, "-w must be joined to a class's label, as in -w1 5, not \"-w%s\"", key);
        weight->weight = items[i].number;
        if (weight->weight < 0)
            return cli_usage_error(command, "-w%s must not be negative, and it is %g", key, weight->weight);
    }
    training->params.class_weights = training->class_weights;
    training->params.class_weight_count = count;
    return CLI_PROCEED;
}

/* As in LIBSVM, a value that the type or the kernel has no use for may be anything. */
static int check_values(const kiln_svm_params *params, const char *command, const given *options)
{
    bool uses_nu = params->type != KILN_SVM_C_SVC && params->type != KILN_SVM_EPSILON_SVR;
    const struct {
        bool is_broken;
        const char *rule;
        double value;
    } rules[] = {
        {cli_type_has_c(params->type) && options->c <= 0, "-c must be positive", options->c},
        {uses_nu && (params->nu <= 0 || params->nu > 1), "-n must be above 0 and at most 1", params->nu},
        {params->type == KILN_SVM_EPSILON_SVR && params->epsilon < 0, "-p must not be negative", params->epsilon},
        {cli_kernel_has_gamma(params->kernel) && options->gamma < 0, "-g must not be negative", options->gamma},
        {params->kernel == KILN_SVM_POLYNOMIAL && params->degree < 0, "-d must not be negative", params->degree},
        {params->tolerance <= 0, "-e must be positive", params->tolerance},
        {options->megabytes <= 0, "-m must be positive", options->megabytes},
    };
    for (size_t i = 0; i < KN_COUNT_OF(rules); i++)
        if (rules[i].is_broken)
            return cli_usage_error(command, "%s, and it is %g", rules[i].rule, rules[i].value);
    return CLI_PROCEED;
}

static int take_given(cli_training *training, const char *command, const given *options)
{
    kiln_svm_params *params = &training->params;
    params->type = (kiln_svm_type)options->type;
    params->kernel = (kiln_svm_kernel)options->kernel;
    params->degree = (int32_t)options->degree;
    params->probability = options->probability != 0;
    params->seed = (uint64_t)options->seed;
    params->precision = training->run.precision;
    params->progress = training->run.progress;
    params->keep_unconverged = true;
    training->folds = (uint32_t)options->folds;
    training->has_c = !isnan(options->c);
    training->has_gamma = !isnan(options->gamma);
    if (options->c > 0)
        params->c = options->c;
    if (options->gamma > 0) /* LIBSVM takes 0 for the default */
        params->gamma = options->gamma;
    if (options->megabytes > 0)
        params->cache_bytes = (uint64_t)KN_MIN(options->megabytes * (1 << 20), (double)INT64_MAX);
    int outcome = check_values(params, command, options);
    return outcome == CLI_PROCEED ? take_class_weights(training, command) : outcome;
}

int cli_training_parse(cli_training *training, const cli_syntax *syntax, cli_operands *operands, int argc, char **argv)
{
    kiln_svm_params *params = &training->params;
    *params = (kiln_svm_params)KILN_SVM_PARAMS_INIT;
    given values = {.type = params->type,
                    .kernel = params->kernel,
                    .degree = params->degree,
                    .c = NAN,
                    .gamma = NAN,
                    .megabytes = NAN};
    const cli_option options[] = {{"-s", .integer = &values.type, .most = KILN_SVM_NU_SVR},
                                  {"-t", .integer = &values.kernel, .most = KILN_SVM_PRECOMPUTED},
                                  {"-d", .integer = &values.degree, .least = INT32_MIN, .most = INT32_MAX},
                                  {"-g", .number = &values.gamma},
                                  {"-r", .number = &params->coef0},
                                  {"-c", .number = &values.c},
                                  {"-n", .number = &params->nu},
                                  {"-p", .number = &params->epsilon},
                                  {"-m", .number = &values.megabytes},
                                  {"-e", .number = &params->tolerance},
                                  {"-h", .integer = &values.shrinking, .most = 1},
                                  {"-b", .integer = &values.probability, .most = 1},
                                  {"-w", .keyed = &training->class_keys},
                                  {"-W", .text = &training->weights_path},
                                  {"-v", .integer = &values.folds, .least = 2, .most = INT32_MAX},
                                  {"--scale", .flag = &params->scale},
                                  {"--seed", .integer = &values.seed, .most = INT64_MAX},
                                  {.more = syntax->options}};
    cli_syntax whole = *syntax;
    whole.options = options;
    int outcome = cli_svm_run_parse(&training->run, &whole, operands, argc, argv);
    if (outcome == CLI_PROCEED) {
        training->data_path = operands->words[0];
        outcome = take_given(training, syntax->name, &values);
    }
    return outcome;
}
