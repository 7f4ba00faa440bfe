/* The user's strokes on a photo, and the pixels that stand for them in training. */
#ifndef SCRIBBLES_H
#define SCRIBBLES_H

#include "segmenter.h"

#include <SDL.h>

enum {
    MOST_STROKES = 255,
    MOST_POINTS = 1 << 16
};

typedef struct stroke {
    int region;
    int radius;
    int first_point;
} stroke;

typedef struct scribbles {
    SDL_Surface *picture; /* RGBA, clear where there is no stroke */
    uint8_t *owners;      /* for each pixel, the number from 1 of the last stroke over it, or 0 */
    stroke strokes[MOST_STROKES];
    int stroke_count;
    SDL_Point points[MOST_POINTS];
    int point_count;
    int cleared_strokes, cleared_points; /* until the next stroke, the arrays still hold them */
} scribbles;

/* Start from zeros. It is left as it was if there is no memory. */
bool scribbles_reset(scribbles *self, int width, int height);
void scribbles_release(scribbles *self);

/* False if there is no room for another stroke. */
bool scribbles_begin(scribbles *self, int region, int radius);
void scribbles_extend(scribbles *self, SDL_Point to);

void scribbles_clear(scribbles *self);

/* Takes back the last stroke, or a clearing. */
void scribbles_undo(scribbles *self);

/* Gives the number of regions that the samples are of. */
int scribbles_sample(const scribbles *self, samples *marked);

#endif
