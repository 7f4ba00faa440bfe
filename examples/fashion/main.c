/* Trains on the first 10000 training images, classifies the 10000 test images, and runs the ops on those. */
#include "fashion.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DOTS = 40
};

typedef struct demo {
    image_set train;
    image_set test;
    double predictions[IMAGES];
    double decisions[IMAGES * PAIRS];
    kiln_context *context;
    kiln_svm_model *model;
    kiln_svm_predictor *predictor;
    int dots; /* of progress, on the current line */
} demo;

static bool read_set(image_set *set, const char *folder, const char *part)
{
    static unsigned char pixels[IMAGES][PIXELS];
    static unsigned char labels[IMAGES];
    if (!read_images(pixels[0], labels, IMAGES, folder, part))
        return false;
    for (int image = 0; image < IMAGES; image++) {
        set->labels[image] = labels[image];
        for (int i = 0; i < PIXELS; i++)
            set->pixels[image][i] = (float)pixels[image][i] / 255;
    }
    return true;
}

static void show_message(void *user, kiln_log_level level, const char *message)
{
    (void)user;
    if (level <= KILN_LOG_INFO)
        printf("  [kiln] %s\n", message);
}

static bool show_progress(void *user, double done)
{
    int *dots = user;
    for (; *dots < (int)(done * DOTS); ++*dots)
        fputs(*dots ? "." : "  .", stdout);
    if (done >= 1) {
        putchar('\n');
        *dots = 0;
    }
    return true;
}

static kiln_status train(demo *run, kiln_queue *queue)
{
    printf("\nTraining an RBF SVM on %d images of %d pixels, with C = 10 and gamma = 0.02\n", IMAGES, PIXELS);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.c = 10;
    params.gamma = 0.02;
    params.progress = show_progress;
    params.progress_user = &run->dots;
    kiln_svm_data data = kiln_svm_dense(KILN_F32, run->train.pixels, IMAGES, PIXELS);
    double start = seconds();
    KILN_TRY(kiln_svm_train(queue, &run->model, &data, run->train.labels, &params));
    const kiln_svm_model_info *info = kiln_svm_model_describe(run->model);
    printf("  %zu classes, %lu support vectors, %.2f s\n", info->classes, (unsigned long)info->support_vectors,
           seconds() - start);
    return KILN_OK;
}

static kiln_status classify(demo *run, kiln_queue *queue)
{
    printf("\nClassifying %d test images\n", IMAGES);
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.progress = show_progress;
    params.progress_user = &run->dots;
    kiln_svm_data data = kiln_svm_dense(KILN_F32, run->test.pixels, IMAGES, PIXELS);
    double start = seconds();
    KILN_TRY(kiln_svm_predictor_create(queue, &run->predictor, run->model, &params));
    KILN_TRY(kiln_svm_predict(run->predictor, run->predictions, run->decisions, &data));
    int right = 0;
    for (int image = 0; image < IMAGES; image++)
        right += run->predictions[image] == run->test.labels[image];
    printf("  accuracy %.2f%% (%d of %d), %.2f s\n", 100.0 * right / IMAGES, right, IMAGES, seconds() - start);
    return KILN_OK;
}

static kiln_status run_demo(demo *run)
{
    puts("Opening the best device");
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.prefer_host = true; /* This program has no kernels of its own, so it needs no compiler. */
    params.log = show_message;
    KILN_TRY(kiln_open(&run->context, &params));
    kiln_queue *queue = kiln_default_queue(run->context);
    KILN_TRY(train(run, queue));
    KILN_TRY(classify(run, queue));
    puts("\nSoftmax of each test image's class scores (a ranking, not a calibrated probability)");
    KILN_TRY(show_softmax(queue, &run->test, run->model, run->decisions));
    puts("\nMax of each test image and its mirror image");
    KILN_TRY(show_max(queue, &run->test));
    puts("\nHistogram of the test images' pixels");
    KILN_TRY(show_histogram(queue, &run->test));

    if (!kiln_context_device(run->context)->has_compiler)
        return KILN_OK;
    kiln_counters counters = KILN_COUNTERS_INIT;
    KILN_TRY(kiln_context_counters(run->context, &counters));
    printf("\n%d programs compiled, %d loaded from the cache.%s\n", (int)counters.programs_compiled,
           (int)counters.programs_loaded,
           counters.programs_compiled ? " The times above include compiling: run it again." : "");
    fflush(stdout);
    return kiln_context_flush_cache(run->context);
}

int main(int argc, char **argv)
{
    static demo run;
    if (argc != 2) {
        fputs("usage: fashion FOLDER\nFOLDER holds Fashion-MNIST's four .gz files.\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!read_set(&run.train, argv[1], "train") || !read_set(&run.test, argv[1], "t10k"))
        return EXIT_FAILURE;
    kiln_status status = run_demo(&run);
    if (status != KILN_OK)
        fprintf(stderr, "%s: %s\n", kiln_status_name(status), kiln_last_error());
    kiln_svm_predictor_destroy(&run.predictor);
    kiln_svm_model_destroy(&run.model);
    kiln_close(&run.context);
    return status == KILN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
