/* The demo: an SVM and three ops on Fashion-MNIST, through Kiln's public API alone. */
#ifndef FASHION_H
#define FASHION_H

#include <kiln/kiln.h>

enum {
    SIDE = 28,
    PIXELS = SIDE * SIDE,
    CLASSES = 10,
    PAIRS = CLASSES * (CLASSES - 1) / 2,
    IMAGES = 10000
};

/* The demo passes a failure up to main, where closing the context frees whatever is still on the device. */
#define TRY(call)                    \
    do {                             \
        kiln_status status = (call); \
        if (status != KILN_OK)       \
            return status;           \
    } while (0)

typedef struct image_set {
    float pixels[IMAGES][PIXELS]; /* from 0 to 1 */
    double labels[IMAGES];
} image_set;

extern const char *const class_names[CLASSES];

/* Reads the first images of "train" or "t10k". If it cannot, it says why and gives false. */
bool read_images(image_set *set, const char *folder, const char *part);

/* Draws an image beside its elementwise max with its mirror image. */
kiln_status show_max(kiln_queue *queue, const image_set *set);

/* Draws the histogram of all the pixels. */
kiln_status show_histogram(kiln_queue *queue, const image_set *set);

/* Turns each image's decision values into class scores, and prints the softmax of those. */
kiln_status show_softmax(kiln_queue *queue, const image_set *set, const kiln_svm_model *model, const double *decisions);

#endif
