/* Fashion-MNIST, for the examples that use it. */
#ifndef FASHION_IMAGES_H
#define FASHION_IMAGES_H

#include <kiln/kiln.h>

enum {
    SIDE = 28,
    PIXELS = SIDE * SIDE,
    CLASSES = 10
};

extern const char *const class_names[CLASSES];

/* Reads the first images of "train" or "t10k". If it cannot, it says why and gives false. */
bool read_images(unsigned char *pixels, unsigned char *labels, int count, const char *folder, const char *part);

/* Since some fixed time. */
double seconds(void);

#endif
