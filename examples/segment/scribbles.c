#include "scribbles.h"

#include <stdlib.h>

enum {
    /* Prediction costs as much as there are support vectors, and every sample may become one. */
    SAMPLES_OF_A_REGION = 192
};

_Static_assert(SAMPLES_OF_A_REGION *REGIONS + MOST_STROKES <= MOST_SAMPLES, "each stroke may round its share up");

bool scribbles_reset(scribbles *self, int width, int height)
{
    SDL_Surface *picture = SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_RGBA32);
    uint8_t *owners = calloc((size_t)width, (size_t)height);
    if (!picture || !owners) {
        SDL_FreeSurface(picture);
        free(owners);
        return SDL_OutOfMemory() == 0;
    }
    scribbles_release(self);
    self->picture = picture;
    self->owners = owners;
    self->stroke_count = self->point_count = self->cleared_strokes = 0;
    return true;
}

void scribbles_release(scribbles *self)
{
    SDL_FreeSurface(self->picture);
    free(self->owners);
}

/* With a dark rim, so that a stroke shows on its own region's tint. */
static void stamp(scribbles *self, int number, SDL_Point centre)
{
    static const SDL_Color colours[REGIONS] = REGION_COLOURS;
    const stroke *own = &self->strokes[number];
    const int outer = own->radius + 1 + own->radius / 4;
    SDL_Color *pixels = self->picture->pixels;
    for (int y = SDL_max(centre.y - outer, 0); y <= SDL_min(centre.y + outer, self->picture->h - 1); y++) {
        for (int x = SDL_max(centre.x - outer, 0); x <= SDL_min(centre.x + outer, self->picture->w - 1); x++) {
            int at = y * self->picture->w + x;
            int distance = (x - centre.x) * (x - centre.x) + (y - centre.y) * (y - centre.y);
            if (distance <= own->radius * own->radius) {
                self->owners[at] = (uint8_t)(number + 1);
                pixels[at] = colours[own->region];
            } else if (distance <= outer * outer && !self->owners[at]) {
                pixels[at] = (SDL_Color){0, 0, 0, 200};
            }
        }
    }
}

/* The line of a stroke that ends at this point. */
static void draw_to(scribbles *self, int number, int point)
{
    SDL_Point to = self->points[point];
    SDL_Point from = point > self->strokes[number].first_point ? self->points[point - 1] : to;
    int steps = 1 + SDL_max(abs(to.x - from.x), abs(to.y - from.y)) / (1 + self->strokes[number].radius / 3);
    for (int step = 1; step <= steps; step++)
        stamp(self, number,
              (SDL_Point){from.x + (to.x - from.x) * step / steps, from.y + (to.y - from.y) * step / steps});
}

bool scribbles_begin(scribbles *self, int region, int radius)
{
    if (self->stroke_count == MOST_STROKES || self->point_count == MOST_POINTS)
        return false;
    self->cleared_strokes = 0;
    self->strokes[self->stroke_count++] = (stroke){region, radius, self->point_count};
    return true;
}

void scribbles_extend(scribbles *self, SDL_Point to)
{
    if (self->point_count == MOST_POINTS)
        return;
    self->points[self->point_count] = to;
    draw_to(self, self->stroke_count - 1, self->point_count++);
}

static void redraw(scribbles *self)
{
    const int count = self->stroke_count;
    SDL_FillRect(self->picture, NULL, 0);
    memset(self->owners, 0, (size_t)self->picture->w * (size_t)self->picture->h);
    for (int point = 0, number = 0; point < self->point_count; point++) {
        number += number + 1 < count && point == self->strokes[number + 1].first_point;
        draw_to(self, number, point);
    }
}

void scribbles_clear(scribbles *self)
{
    if (self->stroke_count == 0)
        return;
    self->cleared_strokes = self->stroke_count;
    self->cleared_points = self->point_count;
    self->stroke_count = self->point_count = 0;
    redraw(self);
}

void scribbles_undo(scribbles *self)
{
    if (self->cleared_strokes > 0) {
        self->stroke_count = self->cleared_strokes;
        self->point_count = self->cleared_points;
        self->cleared_strokes = 0;
    } else if (self->stroke_count > 0) {
        self->point_count = self->strokes[--self->stroke_count].first_point;
    }
    redraw(self);
}

/* A region's strokes get equal shares, so that a short one that corrects a mistake is heard. */
int scribbles_sample(const scribbles *self, samples *marked)
{
    const uint32_t pixels = (uint32_t)(self->picture->w * self->picture->h);
    int64_t areas[1 + MOST_STROKES] = {0};
    for (uint32_t at = 0; at < pixels; at++)
        areas[self->owners[at]]++;
    int strokes_of[REGIONS] = {0};
    int regions = 0;
    for (int number = 0; number < self->stroke_count; number++)
        if (areas[number + 1] > 0)
            regions += strokes_of[self->strokes[number].region]++ == 0;

    int64_t credits[1 + MOST_STROKES] = {0};
    marked->count = 0;
    for (uint32_t at = 0; at < pixels; at++) {
        int owner = self->owners[at];
        if (owner == 0)
            continue;
        int region = self->strokes[owner - 1].region;
        credits[owner] += (SAMPLES_OF_A_REGION - 1) / SDL_max(strokes_of[region], 1) + 1;
        if (credits[owner] >= areas[owner]) {
            credits[owner] -= areas[owner];
            marked->pixels[marked->count] = at;
            marked->regions[marked->count++] = region;
        }
    }
    return regions;
}
