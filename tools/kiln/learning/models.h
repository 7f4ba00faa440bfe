/* Model files, for the svm commands. */
#ifndef KILN_CLI_MODELS_H
#define KILN_CLI_MODELS_H

#include "base/number.h"

#include <kiln/svm.h>

/* As cli_input_load takes any input. */
kiln_status cli_model_load(kiln_svm_model **model, const char *path);

/* A class's name or a number, in full. `number` has room for it. */
const char *cli_label_text(const kiln_svm_model *model, double label, kn_number_text *number);

#endif
