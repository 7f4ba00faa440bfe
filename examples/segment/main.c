/* Segment: scribble on two or three regions of a photo, and an SVM assigns every other pixel. */
#include "photo.h"
#include "scribbles.h"
#include "view.h"

#include <stdio.h>

enum {
    BRUSH = 5 /* its radius, in the window's pixels */
};

typedef struct app {
    view view;
    scene scene;
    worker *worker;
    progress progress;
    char *path;
    photo photo;
    scribbles scribbles;
    samples marked;
    segmentation result;
    bool is_drawing;
    bool scribbles_changed;
    bool has_samples;
    bool wants_save; /* once the mask is up to date */
    bool prints_times;
    bool quit;
    Uint32 asked_at;
    Uint32 update_ms;
    const char *notice; /* on the latest command, in place of the phase */
    char detail[TEXT_BYTES];
} app;

static void notify(app *self, const char *notice, const char *path, const char *cause)
{
    self->notice = notice;
    snprintf(self->detail, sizeof self->detail, "%s%s%s", path, *path && *cause ? ": " : "", cause);
}

static void open_photo(app *self, const char *path)
{
    photo loaded = {0};
    if (!photo_load(&loaded, path)) {
        notify(self, "Cannot open the photo", path, SDL_GetError());
        return;
    }
    SDL_Surface *pixels = loaded.pixels;
    SDL_FreeSurface(self->photo.pixels);
    SDL_free(self->path);
    self->photo = loaded;
    self->path = SDL_strdup(path);
    self->notice = NULL;
    self->is_drawing = self->has_samples = self->wants_save = false;
    segmentation_release(&self->result);
    if (!self->path || !scribbles_reset(&self->scribbles, pixels->w, pixels->h) ||
        !view_resize_layers(&self->view, pixels->w, pixels->h) || !worker_set_photo(self->worker, pixels)) {
        fprintf(stderr, "segment: %s\n", SDL_GetError());
        exit(1);
    }
    const char *slash = SDL_strrchr(self->path, '/');
    self->scene.name = slash ? slash + 1 : self->path;
    self->scribbles_changed = true;
    view_set_layer(&self->view, PHOTO_LAYER, pixels->pixels);
    if (loaded.is_truncated)
        notify(self, "The photo is incomplete", path, "the file ends early, so a part of the picture may be missing");
}

static void save_mask(app *self)
{
    if (self->has_samples && self->progress.phase < IDLE)
        return;
    self->wants_save = false;
    char *path = NULL;
    if (!self->result.mask || self->progress.phase != IDLE)
        notify(self, "There is no mask to save yet", "", "");
    else if (SDL_asprintf(&path, "%s.mask.png", self->path) < 0 ||
             !photo_save_mask(&self->photo, self->result.mask, path))
        notify(self, "Cannot save the mask", "", SDL_GetError());
    else
        notify(self, "Saved", path, "");
    SDL_free(path);
}

static void ask_for_update(app *self, Uint32 time)
{
    self->has_samples = scribbles_sample(&self->scribbles, &self->marked) >= 2;
    worker_set_samples(self->worker, self->has_samples ? &self->marked : NULL);
    if (!self->has_samples)
        segmentation_release(&self->result);
    self->scribbles_changed = true;
    self->is_drawing = false;
    self->asked_at = time;
}

static void act(app *self, int which, Uint32 time)
{
    if (self->path)
        self->notice = NULL;
    self->scene.shows_menu = which == TOGGLE_MENU && !self->scene.shows_menu;
    if (which >= PICK_DEVICE) {
        worker_set_device(self->worker, which - PICK_DEVICE);
        self->asked_at = time;
    } else if (which >= PICK_REGION) {
        self->scene.region = which - PICK_REGION;
    } else if (which == TOGGLE_OVERLAY) {
        self->scene.shows_overlay = !self->scene.shows_overlay;
    } else if (which == SAVE) {
        self->wants_save = true;
    } else if ((which == UNDO || which == CLEAR) && self->path) {
        (which == UNDO ? scribbles_undo : scribbles_clear)(&self->scribbles);
        ask_for_update(self, time);
    }
}

static int action_of(SDL_Keysym key)
{
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode < SDL_SCANCODE_1 + REGIONS)
        return PICK_REGION + (int)key.scancode - SDL_SCANCODE_1;
    if (key.mod & (KMOD_CTRL | KMOD_GUI))
        return key.sym == SDLK_z ? UNDO : key.sym == SDLK_s ? SAVE : NOTHING;
    return key.sym == SDLK_SPACE ? TOGGLE_OVERLAY : NOTHING;
}

static void extend_stroke(app *self, SDL_Point point)
{
    scribbles_extend(&self->scribbles, view_pixel_at(&self->view, point));
    self->scribbles_changed = true;
}

static void press(app *self, SDL_Point point, Uint32 time)
{
    const view *window = &self->view;
    bool is_on_photo = !self->scene.shows_menu && self->path && SDL_PointInRect(&point, &window->canvas);
    act(self, view_action_at(window, point), time);
    if (!is_on_photo)
        return;
    self->is_drawing = scribbles_begin(&self->scribbles, self->scene.region, BRUSH * window->size.x / window->canvas.w);
    if (self->is_drawing)
        extend_stroke(self, point);
    else
        notify(self, "Too many strokes", "", "Undo some, or clear them all.");
}

static void handle(app *self, const SDL_Event *event)
{
    if (event->type == SDL_QUIT) {
        self->quit = true;
    } else if (event->type == SDL_DROPFILE) {
        open_photo(self, event->drop.file);
        SDL_free(event->drop.file);
    } else if (event->type == SDL_KEYDOWN && !self->is_drawing) {
        act(self, action_of(event->key.keysym), event->key.timestamp);
    } else if (event->type == SDL_MOUSEBUTTONDOWN && event->button.button == SDL_BUTTON_LEFT) {
        press(self, (SDL_Point){event->button.x, event->button.y}, event->button.timestamp);
    } else if (event->type == SDL_MOUSEMOTION && self->is_drawing) {
        extend_stroke(self, (SDL_Point){event->motion.x, event->motion.y});
    } else if (event->type == SDL_MOUSEBUTTONUP && event->button.button == SDL_BUTTON_LEFT && self->is_drawing) {
        ask_for_update(self, event->button.timestamp);
    }
}

static void describe(app *self)
{
    static const char *const phases[][2] = {
        [OPENING] = {"Looking for a device", "A new driver is tested first."},
        [WARMING_UP] = {"Warming up", "Kernels are compiled once for each device. You can draw meanwhile."},
        [WORKING] = {"Working", ""},
        [IDLE] = {"Ready", "Pick a region, and scribble on it. Mark at least two."},
        [NO_OPENCL] = {"OpenCL is not available", ""},
        [FAILED] = {"Cannot use the device; pick one in the menu", ""}};
    const progress *now = &self->progress;
    self->scene.result = self->result.mask ? &self->result : NULL;
    if (now->phase > IDLE)
        self->notice = NULL;
    self->scene.headline = self->notice ? self->notice : phases[now->phase][0];
    if (self->notice)
        return;
    snprintf(self->detail, sizeof self->detail, "%s", *now->message ? now->message : phases[now->phase][1]);
    if (now->phase == IDLE && self->result.mask) {
        self->scene.headline = *now->loss ? "Segmented on the host" : "Segmented";
        snprintf(self->detail, sizeof self->detail, "%d x %d pixels in %u ms. Scribble on a mistake to correct it.%s",
                 self->view.size.x, self->view.size.y, (unsigned)self->update_ms,
                 *now->loss ? " The device that was in use has failed." : "");
    }
}

static void show(app *self)
{
    int losses = self->progress.losses;
    bool is_new = worker_news(self->worker, &self->progress, &self->result);
    if (self->progress.losses > losses)
        notify(self, "The device failed; your work has moved to the host", "", self->progress.loss);
    if (is_new) {
        view_set_layer(&self->view, OVERLAY_LAYER, self->result.overlay);
        self->update_ms = SDL_GetTicks() - self->asked_at;
    }
    if (self->scribbles_changed)
        view_set_layer(&self->view, SCRIBBLE_LAYER, self->scribbles.picture->pixels);
    self->scribbles_changed = false;
    if (self->wants_save)
        save_mask(self);
    describe(self);
    view_draw(&self->view, &self->scene);
    if (is_new && self->prints_times)
        fprintf(stderr, "updated in %u ms\n", (unsigned)(SDL_GetTicks() - self->asked_at));
}

static bool is_idle_motion(const app *self, const SDL_Event *event)
{
    return event->type == SDL_MOUSEMOTION && !self->is_drawing;
}

static void run(app *self, const char *path)
{
    self->scene = (scene){.detail = self->detail, .progress = &self->progress, .shows_overlay = true};
    show(self);
    if (path) {
        open_photo(self, path);
        show(self);
    }
    SDL_Event event;
    while (!self->quit && SDL_WaitEvent(&event)) {
        bool has_changed = false;
        do {
            has_changed = has_changed || !is_idle_motion(self, &event);
            handle(self, &event);
            /* A click may change what is under the next one. */
        } while (event.type != SDL_MOUSEBUTTONDOWN && SDL_PollEvent(&event));
        if (has_changed)
            show(self);
    }
    SDL_HideWindow(self->view.window);
}

int main(int argc, char **argv)
{
    static app self;
    self.prints_times = argc > 1 && strcmp(argv[1], "--time") == 0;
    const char *path = argv[1 + self.prints_times];
    if (argc > 2 + self.prints_times || (path && *path == '-')) {
        fputs("usage: segment [--time] [PHOTO]\n"
              "Keys: 1, 2 and 3 pick a region; space shows the photo; Ctrl+Z undoes; Ctrl+S saves PHOTO.mask.png.\n"
              "--time prints how long each stroke took to show.\n",
              stderr);
        return 2;
    }
    self.worker = view_open(&self.view) ? worker_start() : NULL;
    if (self.worker) {
        run(&self, path);
        worker_stop(self.worker);
    } else {
        fprintf(stderr, "segment: %s\n", SDL_GetError());
    }
    segmentation_release(&self.result);
    scribbles_release(&self.scribbles);
    SDL_FreeSurface(self.photo.pixels);
    SDL_free(self.path);
    view_close(&self.view);
    return self.worker ? 0 : 1;
}
