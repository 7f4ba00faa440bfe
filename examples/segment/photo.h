/* Reading a photo, and writing its mask. A call that fails leaves its cause in SDL_GetError(). */
#ifndef PHOTO_H
#define PHOTO_H

#include <SDL.h>

#include <stdbool.h>

typedef struct photo {
    SDL_Surface *pixels; /* RGBA with no padding, upright and opaque, shrunk to at most two megapixels */
    int full_width;
    int full_height;
    bool is_truncated; /* The file ends early, and the decoder has made up the rest. */
} photo;

bool photo_load(photo *loaded, const char *path);

/* As a PNG of the photo's full size, whose palette's indices are the regions. It appears whole or not at all. */
bool photo_save_mask(const photo *of, const uint8_t *mask, const char *path);

#endif
