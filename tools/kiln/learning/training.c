#include "training.h"
#include "support/input.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

/* The options that need more than to be stored. A number that was not given is NaN. */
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

/* The labels of the weights are found once the data is read, since a sheet may name its classes. */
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
    training->folds = (uint32_t)options->folds;
    training->has_c = !isnan(options->c);
    training->has_gamma = !isnan(options->gamma);
    if (options->c > 0)
        params->c = options->c;
    if (options->gamma > 0) /* LIBSVM takes 0 for the default */
        params->gamma = options->gamma;
    if (options->megabytes > 0)
        params->cache_bytes = (uint64_t)KN_MIN(options->megabytes * (1 << 20), (double)INT64_MAX);
    CLI_TRY(check_values(params, command, options));
    return take_class_weights(training, command);
}

int cli_training_parse(cli_training *training, cli_syntax syntax, cli_args *args)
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
                                  {.more = syntax.options}};
    syntax.options = options;
    CLI_TRY(cli_svm_run_parse(&training->run, syntax, args));
    training->data_path = args->words[0];
    return take_given(training, syntax.name, &values);
}

kiln_status cli_training_check_output(const cli_training *training, const char *path, const char *other_output)
{
    const char *others[] = {training->data_path, training->run.labels_path,  training->weights_path,
                            training->test_path, training->test_labels_path, other_output};
    return cli_check_output(path, others, KN_COUNT_OF(others));
}

kiln_status cli_training_resolve_model_path(cli_training *training, const char **path)
{
    if (!*path) {
        KILN_TRY(cli_output_name(&training->default_model_path, training->data_path, ".model"));
        *path = training->default_model_path;
    }
    return cli_training_check_output(training, *path, NULL);
}

static kiln_status find_weighted_classes(cli_training *training)
{
    const cli_keyed_number *keys = (const void *)training->class_keys.data;
    const cli_table *table = &training->samples.table;
    const kiln_svm_column *named = cli_table_named_label(table);
    for (size_t i = 0; i < training->params.class_weight_count; i++) {
        double *label = &training->class_weights[i].label;
        size_t index = 0;
        if (named)
            KILN_TRY(cli_find_value(&index, &table->values[named - table->schema.columns], named, keys[i].key));
        *label = (double)index + 1;
        if (named ? *label > (double)named->value_count
                  : !cli_parse_numbers(label, 1, keys[i].key) || !cli_is_class_label(*label))
            return KN_INVALID("-w must be joined to a class's %s, not \"-w%s\"", named ? "name" : "label, as in -w1 5",
                              keys[i].key);
    }
    return KILN_OK;
}

kiln_status cli_training_load(cli_training *training, cli_labels labels)
{
    const char *name = cli_input_name(training->data_path);
    const cli_svm_run *run = &training->run;
    cli_samples *samples = &training->samples;
    KILN_TRY(cli_samples_load(samples, &(cli_samples_request){training->data_path, run->labels_path, labels,
                                                              &run->sheet, .quiet = run->quiet}));
    if (samples->data.rows == 0)
        return KN_INVALID("%s has no samples", name);
    if (!samples->labels && (training->params.type != KILN_SVM_ONE_CLASS || training->folds > 0))
        return samples->is_sheet ? KN_INVALID("only a one-class model can do without a label column")
                                 : KN_INVALID("%s is a .npy file; give its labels with --labels Y.npy", name);
    KILN_TRY(find_weighted_classes(training));
    if (training->weights_path)
        KILN_TRY(cli_samples_load_weights(samples, &training->sample_weights, training->weights_path));
    training->params.sample_weights = training->sample_weights;
    return KILN_OK;
}

static bool has_label(const cli_samples *samples, double label)
{
    for (uint64_t row = 0; row < samples->data.rows; row++)
        if (samples->labels[row] == label)
            return true;
    return false;
}

static void warn_of_unused_class_weights(const cli_training *training)
{
    const kiln_svm_params *params = &training->params;
    if (params->class_weight_count > 0 && params->type != KILN_SVM_C_SVC) {
        cli_warn("-w has an effect only with -s 0");
        return;
    }
    for (size_t i = 0; i < params->class_weight_count; i++)
        if (!has_label(&training->samples, params->class_weights[i].label))
            cli_warn("-w names the label %.0f, which no sample has", params->class_weights[i].label);
}

static void warn_of_one_class(const cli_training *training)
{
    const double *labels = training->samples.labels;
    const double *first = NULL;
    for (uint64_t row = 0; row < training->samples.data.rows; row++) {
        if (training->sample_weights && training->sample_weights[row] == 0)
            continue;
        if (first && labels[row] != *first)
            return;
        first = &labels[row];
    }
    if (!first)
        return;
    const kiln_svm_column *named = cli_table_named_label(&training->samples.table);
    cli_warn("the training data has only one class, so the model always predicts %s",
             named ? kn_quote(named->values[(size_t)*first - 1]).text : kn_number(*first).text);
}

kiln_status cli_training_start(cli_training *training)
{
    KILN_TRY(cli_svm_start_reading(&training->run));
    KILN_TRY(cli_training_load(training, kiln_svm_is_classifier(training->params.type) ? CLI_LABELS_CLASSES
                                                                                       : CLI_LABELS_NUMBERS));
    warn_of_unused_class_weights(training);
    if (kiln_svm_is_classifier(training->params.type))
        warn_of_one_class(training);
    if (training->folds > training->samples.data.rows)
        cli_warn("-v asks for more folds than the %" PRIu64 " samples, so each sample is a fold",
                 training->samples.data.rows);
    return cli_svm_start_computing(&training->run, &training->params);
}

void cli_warn_of_stalls(uint64_t stalls)
{
    if (stalls > 0)
        cli_warn("the solver stalled short of the tolerance on %" PRIu64
                 " problem%s; scale the data, lower C or raise -e",
                 stalls, stalls == 1 ? "" : "s");
}

void cli_warn_of_model(const kiln_svm_model *model, const kiln_svm_params *params)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    uint64_t stalls = 0;
    size_t without_margin = 0;
    for (size_t pair = 0; pair < info->pairs; pair++) {
        const kiln_svm_fit *fit = kiln_svm_model_fit(model, pair);
        stalls += !fit->converged;
        without_margin += params->type == KILN_SVM_NU_SVC && 1 / fit->equivalent < params->tolerance;
    }
    cli_warn_of_stalls(stalls);
    if (without_margin > 0)
        cli_warn("%zu of the %zu pairs of classes have a margin below -e, so their predictions may be arbitrary; "
                 "raise -n, or lower -e",
                 without_margin, info->pairs);
    if (params->probability && params->type == KILN_SVM_ONE_CLASS && !info->has_probabilities)
        cli_warn("too few samples lie on one side of the boundary, so the model has no probabilities");
}

void cli_training_release_data(cli_training *training)
{
    cli_samples_release(&training->samples);
    free(training->sample_weights);
    training->sample_weights = NULL;
    training->params.sample_weights = NULL;
}

void cli_training_release(cli_training *training)
{
    cli_training_release_data(training);
    cli_svm_run_release(&training->run);
    free(training->default_model_path);
    free(training->class_weights);
    free(training->class_keys.data);
}
