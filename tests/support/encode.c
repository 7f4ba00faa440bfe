/* usage: encode MODEL CELL...
 * Prints the features that kiln_svm_model_encode makes of each row of cells, as an application would get them. */
#include <kiln/svm.h>

#include <stdio.h>
#include <stdlib.h>

static kiln_status print_rows(const kiln_svm_model *model, const char *const *cells, size_t count)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    double *features = calloc((size_t)info->features, sizeof *features);
    kiln_status status = features ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    for (size_t first = 0; status == KILN_OK && first + info->columns <= count; first += info->columns) {
        status = kiln_svm_model_encode(model, features, cells + first);
        for (size_t i = 0; i < info->features; i++)
            printf("%.17g%c", features[i], i + 1 < info->features ? ' ' : '\n');
    }
    free(features);
    return status;
}

int main(int argc, char **argv)
{
    kiln_svm_model *model = NULL;
    kiln_status status = kiln_svm_model_load(&model, argv[1]);
    if (status == KILN_OK)
        status = print_rows(model, (const char *const *)argv + 2, (size_t)argc - 2);
    if (status != KILN_OK)
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_svm_model_destroy(&model);
    return status == KILN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
