/* The three ops, with their results drawn in text. */
#include "fashion.h"

#include <stdio.h>

enum {
    BINS = 8,
    BAR_WIDTH = 60,
    IMAGES_LISTED = 5
};

static kiln_status upload_images(kiln_queue *queue, kiln_tensor *images, const image_set *set)
{
    return kiln_tensor_create(kiln_queue_context(queue), images, KILN_F32, 3, (int64_t[]){IMAGES, SIDE, SIDE},
                              set->pixels);
}

/* A character is about twice as tall as it is wide, so it shows two rows. */
static void draw_rows(const float *image, int row)
{
    static const char shades[] = " .:-=+*#%@";
    for (int i = row * SIDE; i < (row + 1) * SIDE; i++)
        putchar(shades[(int)((image[i] + image[i + SIDE]) / 2 * (sizeof shades - 2))]);
}

kiln_status show_max(kiln_queue *queue, const image_set *set)
{
    kiln_tensor images;
    KILN_TRY(upload_images(queue, &images, set));
    kiln_tensor mirrored = images; /* a view, not a copy */
    mirrored.offset = SIDE - 1;
    mirrored.strides[2] = -1;
    kiln_tensor both;
    KILN_TRY(kiln_tensor_create(kiln_queue_context(queue), &both, KILN_F32, 3, images.shape, NULL));
    KILN_TRY(kiln_elementwise(queue, &both, &images, &mirrored, KILN_OP_MAX));

    float first[PIXELS];
    KILN_TRY(kiln_read(queue, first, both.buffer, 0, sizeof first));
    printf("  the first image (%s), and the result\n", class_names[(int)set->labels[0]]);
    for (int row = 6; row < SIDE - 4; row += 2) {
        printf("    ");
        draw_rows(set->pixels[0], row);
        printf("      ");
        draw_rows(first, row);
        putchar('\n');
    }
    kiln_tensor_destroy(&images);
    kiln_tensor_destroy(&both);
    return KILN_OK;
}

kiln_status show_histogram(kiln_queue *queue, const image_set *set)
{
    kiln_tensor images;
    kiln_tensor bins;
    KILN_TRY(upload_images(queue, &images, set));
    KILN_TRY(kiln_tensor_create(kiln_queue_context(queue), &bins, KILN_I64, 1, (int64_t[]){BINS}, NULL));
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_HISTOGRAM_RANGE_GIVEN;
    params.high = 1;
    KILN_TRY(kiln_histogram(queue, &bins, &images, &params));

    int64_t counts[BINS];
    KILN_TRY(kiln_tensor_read(queue, counts, &bins, sizeof counts));
    for (int bin = 0; bin < BINS; bin++) {
        printf("  %.3f to %.3f %8ld ", (double)bin / BINS, (double)(bin + 1) / BINS, (long)counts[bin]);
        for (int64_t i = 0; i < counts[bin] * BAR_WIDTH / IMAGES / PIXELS; i++)
            putchar('#');
        putchar('\n');
    }
    kiln_tensor_destroy(&images);
    kiln_tensor_destroy(&bins);
    return KILN_OK;
}

/* A class's score is its worst margin against any other class, tripled to sharpen it. */
static void score_classes(float *scores, const int32_t *labels, const double *decisions)
{
    for (int i = 0; i < CLASSES; i++)
        scores[i] = 1e9f;
    for (int i = 0; i < CLASSES; i++) {
        for (int j = i + 1; j < CLASSES; j++) {
            float margin = 3 * (float)*decisions++;
            scores[labels[i]] = margin < scores[labels[i]] ? margin : scores[labels[i]];
            scores[labels[j]] = -margin < scores[labels[j]] ? -margin : scores[labels[j]];
        }
    }
}

kiln_status show_softmax(kiln_queue *queue, const image_set *set, const kiln_svm_model *model, const double *decisions)
{
    static float scores[IMAGES][CLASSES];
    for (size_t image = 0; image < IMAGES; image++)
        score_classes(scores[image], kiln_svm_model_describe(model)->labels, decisions + image * PAIRS);
    kiln_tensor tensor;
    KILN_TRY(kiln_tensor_create(kiln_queue_context(queue), &tensor, KILN_F32, 2, (int64_t[]){IMAGES, CLASSES}, scores));
    KILN_TRY(kiln_softmax(queue, &tensor, &tensor, -1, 0));
    KILN_TRY(kiln_tensor_read(queue, scores, &tensor, sizeof scores));
    kiln_tensor_destroy(&tensor);

    for (int image = 0; image < IMAGES_LISTED; image++) {
        printf("  image %d (%s):", image, class_names[(int)set->labels[image]]);
        for (int i = 0; i < CLASSES; i++)
            if (scores[image][i] >= 0.02f)
                printf("  %s %.2f", class_names[i], (double)scores[image][i]);
        putchar('\n');
    }
    return KILN_OK;
}
