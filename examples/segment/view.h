/* The window: the photo, and a panel of buttons, the device menu and the histogram. */
#ifndef VIEW_H
#define VIEW_H

#include "worker.h"

#include <SDL_ttf.h>

typedef enum action {
    NOTHING,
    UNDO,
    CLEAR,
    SAVE,
    TOGGLE_OVERLAY,
    TOGGLE_MENU,
    PICK_REGION,                        /* plus its index */
    PICK_DEVICE = PICK_REGION + REGIONS /* likewise */
} action;

/* All that a frame shows, but for its layers. */
typedef struct scene {
    const char *name; /* of the photo */
    const char *headline;
    const char *detail;
    const progress *progress;
    const segmentation *result; /* or NULL */
    int region;
    bool shows_overlay;
    bool shows_menu;
} scene;

typedef enum layer {
    PHOTO_LAYER,
    OVERLAY_LAYER,
    SCRIBBLE_LAYER,
    LAYERS
} layer;

typedef struct view {
    SDL_Window *window;
    SDL_Renderer *renderer;
    TTF_Font *font;
    SDL_Texture *layers[LAYERS];
    SDL_Point size;  /* of the photo */
    SDL_Rect canvas; /* where the last frame had the photo, and each button */
    SDL_Rect buttons[PICK_DEVICE + MOST_DEVICES];
} view;

/* Start from zeros, and close it whether or not this succeeds. Failures leave their cause in SDL_GetError(). */
bool view_open(view *self);
void view_close(view *self);

/* Makes the layers for a photo, or leaves the old ones. */
bool view_resize_layers(view *self, int width, int height);
void view_set_layer(view *self, layer which, const void *rgba);

void view_draw(view *self, const scene *shown);

/* For a point of the window: the button there, and the photo's pixel, which may lie outside the photo. */
int view_action_at(const view *self, SDL_Point point);
SDL_Point view_pixel_at(const view *self, SDL_Point point);

#endif
