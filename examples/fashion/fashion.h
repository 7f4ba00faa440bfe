/* The demo: an SVM and three ops on Fashion-MNIST, through Kiln's public API alone. */
#ifndef FASHION_H
#define FASHION_H

#include "images.h"

enum {
    PAIRS = CLASSES * (CLASSES - 1) / 2,
    IMAGES = 10000
};

typedef struct image_set {
    float pixels[IMAGES][PIXELS]; /* from 0 to 1 */
    double labels[IMAGES];
} image_set;

/* Draws an image beside its elementwise max with its mirror image. */
kiln_status show_max(kiln_queue *queue, const image_set *set);

/* Draws the histogram of all the pixels. */
kiln_status show_histogram(kiln_queue *queue, const image_set *set);

/* Turns each image's decision values into class scores, and prints the softmax of those. */
kiln_status show_softmax(kiln_queue *queue, const image_set *set, const kiln_svm_model *model, const double *decisions);

#endif
