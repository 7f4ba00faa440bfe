/* kiln svm export */
#include "commands.h"
#include "learning/models.h"
#include "support/console.h"
#include "support/input.h"
#include "support/options.h"

#include "base/file.h"
#include "formats/csv.h"
#include "svm/model/model.h"

#include <inttypes.h>

static const char help[] =
    "usage: kiln svm export MODEL LIBSVM_MODEL [RANGE]\n\n"
    "Writes a self-contained model as the files of LIBSVM's svm-predict and svm-scale, and prints the\n"
    "number that they give each feature and class. RANGE is by default LIBSVM_MODEL plus .range.\n"
    "'kiln svm scale --model' turns a sheet into data for them. It needs no device.\n" CLI_INPUT_HELP
    "\nexample: kiln svm export samples.model plain.model plain.range\n"
    "         kiln svm scale --model samples.model -r plain.range new.csv > new.scaled\n"
    "         svm-predict new.scaled plain.model predictions.txt\n";

/* A model that does not scale gets ranges that change nothing. */
static kiln_status save_range(const kn_preamble *preamble, const char *path)
{
    kn_libsvm_range same = {.target = {0, 1}, .feature_count = (size_t)preamble->schema.features};
    KILN_TRY(KN_NEW(same.features, same.feature_count));
    for (size_t i = 0; i < same.feature_count; i++)
        same.features[i] = (kn_feature_range){(int32_t)i + 1, same.target};
    kn_bytes text = {0};
    kn_libsvm_range_print(&text, preamble->scales ? &preamble->range : &same);
    kn_libsvm_range_release(&same);
    return kn_save_text(path, &text);
}

static kiln_status save_model(const kn_libsvm_model *model, const char *path)
{
    kn_bytes text = {0};
    kiln_status status = kn_libsvm_model_print(&text, model);
    if (status == KILN_OK)
        return kn_save_text(path, &text);
    free(text.data);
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
    const kn_preamble *preamble = &(*model)->preamble;
    if (!preamble->scales && preamble->schema.count == 0)
        return KN_INVALID("%s is in LIBSVM's format already", cli_input_name(path));
    KILN_TRY(save_range(preamble, range_path));
    KILN_TRY(save_model(&(*model)->contents, model_path));
    for (size_t i = 0; i < preamble->schema.count; i++)
        print_numbers(&preamble->schema.columns[i], i + 1);
    return KILN_OK;
}

int cli_svm_export(int argc, char **argv)
{
    cli_operands operands;
    int outcome = cli_parse(&(cli_syntax){"svm export", help, NULL, 2, 3}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    const char *const *words = operands.words;
    char *range_path = operands.count > 2 ? kn_format("%s", words[2]) : kn_format("%s.range", words[1]);
    kiln_svm_model *model = NULL;
    outcome =
        cli_exit_status(range_path ? export_model(&model, words[0], words[1], range_path) : KILN_ERR_OUT_OF_MEMORY);
    kiln_svm_model_destroy(&model);
    free(range_path);
    return outcome;
}
