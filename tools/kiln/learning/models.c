#include "models.h"
#include "support/input.h"

#include <string.h>

kiln_status cli_model_load(kiln_svm_model **model, const char *path)
{
    static const char nameless[] = "model"; /* what the library's messages call bytes in memory */
    kn_bytes text;
    kiln_status status = cli_input_load(&text, path);
    if (status == KILN_OK) {
        status = kiln_svm_model_parse(model, text.data, text.size);
        if (status != KILN_OK && strncmp(kiln_last_error(), nameless, strlen(nameless)) == 0)
            kn_set_error("%s%s", cli_input_name(path), kiln_last_error() + strlen(nameless));
    }
    free(text.data);
    return status;
}

const char *cli_label_text(const kiln_svm_model *model, double label, kn_number_text *number)
{
    const char *name = kiln_svm_model_class_name(model, label);
    if (!name)
        *number = kn_number(label);
    return name ? name : number->text;
}
