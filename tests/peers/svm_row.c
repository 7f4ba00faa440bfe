/* The time to predict one row with a resident model:
 *
 *     svm_row MODEL FEATURE...
 *
 * It prints the median and the ninth decile, in microseconds. If KILN_LIBSVM names LIBSVM's library, its svm_predict
 * takes turns with Kiln, and its median follows. */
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

/* LIBSVM's svm_node. */
typedef struct node {
    int index;
    double value;
} node;

typedef struct peer {
    double (*predict)(const void *model, const node *row);
    const void *model;
    node row[MOST_FEATURES + 1];
} peer;

static void load_peer(peer *libsvm, const char *path, const double *features, int count)
{
    void *library = kn_library_open(kn_env("KILN_LIBSVM"));
    must(library ? KILN_OK : kiln_fail(KILN_ERR_IO, kn_library_error()));
    libsvm->model = ((const void *(*)(const char *))kn_library_function(library, "svm_load_model"))(path);
    libsvm->predict = (double (*)(const void *, const node *))kn_library_function(library, "svm_predict");
    node *next = libsvm->row;
    for (int i = 0; i < count; i++)
        if (features[i] != 0)
            *next++ = (node){i + 1, features[i]};
    next->index = -1;
}

static void time_calls(kiln_svm_predictor *predictor, const kiln_svm_data *row, const peer *libsvm)
{
    static double seconds[2][CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        double label = 0;
        double start = kn_now();
        must(kiln_svm_predict(predictor, &label, NULL, row));
        double middle = kn_now();
        if (libsvm->predict)
            libsvm->predict(libsvm->model, libsvm->row);
        seconds[1][i] = kn_now() - middle;
        seconds[0][i] = middle - start;
    }
    for (size_t side = 0; side < 2; side++)
        qsort(seconds[side], CALLS, sizeof(double), kn_compare_doubles);
    printf("%.2f %.2f", 1e6 * seconds[0][CALLS / 2], 1e6 * seconds[0][CALLS - CALLS / 10]);
    if (libsvm->predict)
        printf(" %.2f", 1e6 * seconds[1][CALLS / 2]);
    printf("\n");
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
    static peer libsvm;
    if (kn_env("KILN_LIBSVM"))
        load_peer(&libsvm, argv[1], features, argc - 2);
    time_calls(predictor, &row, &libsvm);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    kiln_close(&context);
    return EXIT_SUCCESS;
}
