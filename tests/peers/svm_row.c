/* The time to predict one row with a resident model:
 *
 *     svm_row MODEL FEATURE...
 *
 * It prints the median and the ninth decile, in microseconds. */
#include "base/arith.h"
#include "os/os.h"

#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_FEATURES = 1000,
    CALLS = 5000
};

static void must(kiln_status status)
{
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(EXIT_FAILURE);
    }
}

static void time_calls(kiln_svm_predictor *predictor, const kiln_svm_data *row)
{
    static double seconds[CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        double label = 0;
        double start = kn_now();
        must(kiln_svm_predict(predictor, &label, NULL, row));
        seconds[i] = kn_now() - start;
    }
    qsort(seconds, CALLS, sizeof *seconds, kn_compare_doubles);
    printf("%.2f %.2f\n", 1e6 * seconds[CALLS / 2], 1e6 * seconds[CALLS - CALLS / 10]);
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc - 2 > MOST_FEATURES) {
        fprintf(stderr, "usage: svm_row MODEL FEATURE...\n");
        return 2;
    }
    double features[MOST_FEATURES];
    for (int i = 2; i < argc; i++)
        features[i - 2] = strtod(argv[i], NULL);
    const kiln_svm_data row = kiln_svm_dense(KILN_F64, features, 1, (uint64_t)argc - 2);

    kiln_context *context = NULL;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    must(kiln_open(&context, NULL));
    must(kiln_svm_model_load(&model, argv[1]));
    must(kiln_svm_predictor_create(kiln_default_queue(context), &predictor, model, NULL));
    time_calls(predictor, &row);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    kiln_close(&context);
    return EXIT_SUCCESS;
}
