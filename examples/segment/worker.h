/* The one thread that calls Kiln, so that the window never waits for a driver, a compiler or a result. */
#ifndef WORKER_H
#define WORKER_H

#include "segmenter.h"

#include <SDL.h>

enum {
    MOST_DEVICES = 8,
    TEXT_BYTES = 1024
};

typedef enum phase {
    OPENING,
    WARMING_UP,
    WORKING,
    IDLE,
    NO_OPENCL,
    FAILED
} phase;

typedef struct progress {
    phase phase;
    char message[TEXT_BYTES]; /* the cause of the last two phases */
    char devices[MOST_DEVICES][128];
    int device_count;
    int device;            /* the open one, or -1 */
    int losses;            /* The number of times that a device has failed, and the work has moved to the host. */
    char loss[TEXT_BYTES]; /* The cause of the last of those. It is empty again once the user has picked a device. */
} progress;

typedef struct worker worker;

/* It pushes an SDL_USEREVENT whenever it has news. NULL on failure. */
worker *worker_start(void);
void worker_stop(worker *self);

/* Each copies what it is given, and cancels the job that it makes outdated. A new photo has no samples. */
bool worker_set_photo(worker *self, SDL_Surface *rgba);
void worker_set_samples(worker *self, const samples *marked); /* NULL for none */
void worker_set_device(worker *self, int index);

/* If the latest samples have a new result, it replaces *result, whose arrays are the caller's to free. */
bool worker_news(worker *self, progress *now, segmentation *result);

void segmentation_release(segmentation *result);

#endif
