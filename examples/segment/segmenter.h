/* All the work on the device: from a photo and some marked pixels to a region for every pixel. */
#ifndef SEGMENTER_H
#define SEGMENTER_H

#include "segment.h"

#include <kiln/kiln.h>

enum {
    MOST_SAMPLES = 2048,
    BINS = 20 /* of confidence, from 1 / REGIONS to 1 */
};

/* Marked pixels, and the region of each. */
typedef struct samples {
    uint32_t count;
    uint32_t pixels[MOST_SAMPLES];
    double regions[MOST_SAMPLES];
} samples;

typedef struct segmentation {
    uint8_t *overlay; /* RGBA */
    uint8_t *mask;    /* each pixel's region */
    int64_t histogram[REGIONS][BINS];
} segmentation;

typedef struct segmenter {
    kiln_queue *queue;
    kiln_program *program; /* it stays for the next photo, and ends with the context */
    size_t group;
    int64_t pixels;
    kiln_progress_fn is_wanted; /* These two are those of the job that is running. */
    void *user;
    kiln_tensor photo, backdrop, features, marked, gathered, decisions, scores, overlay, mask, histogram;
    float rows[MOST_SAMPLES][FEATURES];
} segmenter;

/* On a no-wait queue, both give KILN_ERR_NOT_READY while a program is being built. */

/* Computes the photo's features. Start from zeros, and release it whether or not this succeeds. */
kiln_status segmenter_load(segmenter *self, kiln_queue *queue, const uint8_t *rgba, int width, int height);
void segmenter_release(segmenter *self);

/* The samples are of at least two regions. The result has room for the photo. Unless `is_wanted` is NULL, it is asked
 * often, and once it returns false the job ends with KILN_ERR_CANCELLED. */
kiln_status segmenter_run(segmenter *self, segmentation *result, const samples *marked, kiln_progress_fn is_wanted,
                          void *user);

#endif
