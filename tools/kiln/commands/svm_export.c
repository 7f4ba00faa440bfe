/* kiln svm export, which writes a self-contained model as LIBSVM's model file and range file. */
#include "commands.h"
#include "learning/results.h"
#include "support/console.h"
#include "support/input.h"

#include <inttypes.h>

static const char help[] =
    "usage: kiln svm export MODEL LIBSVM_MODEL [RANGE]\n\n"
    "Writes a self-contained model as the files of LIBSVM's svm-predict and svm-scale, and prints the\n"
    "number that they give each feature and class. RANGE is by default LIBSVM_MODEL plus .range.\n"
    "'kiln svm scale --model' turns a sheet into data for them. It needs no device.\n" CLI_INPUT_HELP
    "\nexample: kiln svm export samples.model plain.model plain.range\n"
    "         kiln svm scale --model samples.model -r plain.range new.csv > new.scaled\n"
    "         svm-predict new.scaled plain.model predictions.txt\n";

/* A model that does not scale gets ranges that change nothing: those of a row of zeros and a row of ones. */
static kiln_status save_identity_ranges(uint64_t features, const char *path)
{
    float *values = NULL;
    KILN_TRY(KN_NEW(values, 2 * features));
    for (uint64_t i = 0; i < features; i++)
        values[i] = 1;
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 2, features);
    const kiln_svm_scaling_params params = {.size = sizeof params, .target = {0, 1}};
    kiln_svm_scaling *scaling = NULL;
    kiln_status status = kiln_svm_scaling_create(&scaling, &data, NULL, &params);
    if (status == KILN_OK)
        status = kiln_svm_scaling_save(scaling, path);
    kiln_svm_scaling_destroy(&scaling);
    free(values);
    return status;
}

static kiln_status save_plain_model(const kiln_svm_model *model, const char *path)
{
    kiln_svm_model *plain = NULL;
    KILN_TRY(kiln_svm_model_create(&plain, kiln_svm_model_arrays(model), NULL));
    kiln_status status = kiln_svm_model_save(plain, path);
    kiln_svm_model_destroy(&plain);
    return status;
}

static void print_numbers(const kiln_svm_column *column, size_t number)
{
    kn_quoted name = kn_quote(column->name);
    if (!*column->name)
        snprintf(name.text, sizeof name.text, "%zu", number);
    if (column->role == KILN_SVM_ROLE_NUMBER)
        printf("feature %" PRIu64 ": column %s\n", column->first_feature, name.text);
    for (size_t i = 0; i < column->value_count; i++) {
        if (column->role == KILN_SVM_ROLE_LABEL)
            printf("label %zu: %s\n", i + 1, kn_quote(column->values[i]).text);
        else
            printf("feature %" PRIu64 ": column %s is %s\n", column->first_feature + i, name.text,
                   kn_quote(column->values[i]).text);
    }
}

static kiln_status export_model(kiln_svm_model **model, const char *path, const char *model_path,
                                const char *range_path)
{
    KILN_TRY(cli_check_output(model_path, &path, 1));
    KILN_TRY(cli_check_output(range_path, (const char *[]){path, model_path}, 2));
    KILN_TRY(cli_model_load(model, path));
    const kiln_svm_model_info *info = kiln_svm_model_describe(*model);
    if (!info->scales && info->columns == 0)
        return KN_INVALID("%s is in LIBSVM's format already", cli_input_name(path));
    KILN_TRY(info->scales ? kiln_svm_scaling_save(kiln_svm_model_scaling(*model), range_path)
                          : save_identity_ranges(info->features, range_path));
    KILN_TRY(save_plain_model(*model, model_path));
    for (size_t i = 0; i < info->columns; i++)
        print_numbers(kiln_svm_model_column(*model, i), i + 1);
    return KILN_OK;
}

int cli_svm_export(cli_args *args)
{
    CLI_TRY(cli_parse((cli_syntax){"svm export", help, NULL, 2, 3}, args));
    const char *const *words = args->words;
    char *range_path = args->count > 2 ? kn_format("%s", words[2]) : kn_format("%s.range", words[1]);
    kiln_svm_model *model = NULL;
    int outcome =
        cli_exit_status(range_path ? export_model(&model, words[0], words[1], range_path) : KILN_ERR_OUT_OF_MEMORY);
    kiln_svm_model_destroy(&model);
    free(range_path);
    return outcome;
}
