#include "worker.h"

#include <stdio.h>
#include <stdlib.h>

/* What the window asks for. */
typedef struct request {
    SDL_Surface *photo; /* NULL once the thread has taken it */
    samples marked;
    int device; /* -1 to stay with the one that is open */
    bool pending;
    bool quit;
} request;

struct worker {
    SDL_Thread *thread;
    SDL_mutex *lock; /* for the next three */
    request asked;
    progress told;
    segmentation finished;
    SDL_cond *wake;

    /* The thread's own. */
    kiln_device_list *devices;
    kiln_context *context;
    SDL_Surface *photo;
    samples marked;
    segmenter segmenter;
    bool is_warm;
    bool is_loaded;
};

void segmentation_release(segmentation *result)
{
    free(result->overlay);
    free(result->mask);
    *result = (segmentation){0};
}

/* With the lock. */
static void tell(worker *self, phase now, const char *message)
{
    self->told.phase = now;
    snprintf(self->told.message, sizeof self->told.message, "%s", message);
    SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT});
}

static void enter(worker *self, phase now)
{
    SDL_LockMutex(self->lock);
    if (self->told.phase != now)
        tell(self, now, "");
    SDL_UnlockMutex(self->lock);
}

static bool is_wanted(void *user, double done)
{
    (void)done;
    worker *self = user;
    SDL_LockMutex(self->lock);
    bool wanted = !self->asked.quit;
    SDL_UnlockMutex(self->lock);
    return wanted;
}

/* A newer request, which may be the one to quit, makes a job outdated. */
static bool is_current(void *user, double done)
{
    (void)done;
    worker *self = user;
    SDL_LockMutex(self->lock);
    bool current = !self->asked.pending;
    SDL_UnlockMutex(self->lock);
    return current;
}

static void show_devices(worker *self)
{
    SDL_LockMutex(self->lock);
    progress *told = &self->told;
    told->device_count = (int)SDL_min(kiln_device_list_count(self->devices), MOST_DEVICES);
    told->device = -1;
    for (int i = 0; i < told->device_count; i++) {
        const kiln_device_info *info = kiln_device_list_at(self->devices, (size_t)i);
        snprintf(told->devices[i], sizeof told->devices[i], "%s: %s", kiln_device_kind_name(info->kind), info->name);
        if (self->context && strcmp(info->id, kiln_context_device(self->context)->id) == 0)
            told->device = i;
    }
    SDL_UnlockMutex(self->lock);
}

static void unload(worker *self)
{
    segmenter_release(&self->segmenter);
    self->is_loaded = false;
}

/* With an index of -1, that of KILN_DEVICE, or else a GPU, or else the host. */
static kiln_status open_device(worker *self, int index)
{
    enter(self, OPENING);
    unload(self);
    kiln_close(&self->context);
    self->segmenter.program = NULL;
    self->is_warm = false;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.prefer_host = true;
    params.progress = is_wanted;
    params.progress_user = self;
    if (!self->devices)
        KILN_TRY(kiln_device_list_create(&self->devices, &params));
    show_devices(self);
    params.device = index < 0 ? NULL : kiln_device_list_at(self->devices, (size_t)index)->id;
    KILN_TRY(kiln_open(&self->context, &params));
    kiln_queue_set_no_wait(kiln_default_queue(self->context), true);
    show_devices(self);
    return KILN_OK;
}

/* A small job that needs every program that a real one does, and no other. */
static kiln_status warm_up(worker *self)
{
    static const uint8_t rgba[8][4] = {{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}};
    static const samples marked = {3, {0, 1, 2}, {0, 1, 2}};
    uint8_t overlay[8][4];
    uint8_t mask[8];
    enter(self, WARMING_UP);
    kiln_status status = segmenter_load(&self->segmenter, kiln_default_queue(self->context), rgba[0], 8, 1);
    if (status == KILN_OK)
        status =
            segmenter_run(&self->segmenter, &(segmentation){.overlay = overlay[0], .mask = mask}, &marked, NULL, NULL);
    unload(self);
    self->is_warm = status == KILN_OK;
    return status;
}

static kiln_status catch_up(worker *self, segmentation *result)
{
    if (!self->is_warm)
        KILN_TRY(warm_up(self));
    if (!self->photo)
        return KILN_OK;
    enter(self, WORKING);
    if (!self->is_loaded) {
        unload(self);
        KILN_TRY(segmenter_load(&self->segmenter, kiln_default_queue(self->context), self->photo->pixels,
                                self->photo->w, self->photo->h));
        self->is_loaded = true;
    }
    if (self->marked.count == 0)
        return KILN_OK;
    result->overlay = calloc((size_t)self->segmenter.pixels, 4);
    result->mask = calloc((size_t)self->segmenter.pixels, 1);
    if (!result->overlay || !result->mask)
        return kiln_fail(KILN_ERR_OUT_OF_MEMORY, "there is no memory for the result");
    return segmenter_run(&self->segmenter, result, &self->marked, is_current, self);
}

/* With the lock, which it gives up while it works. */
static kiln_status serve(worker *self)
{
    request *asked = &self->asked;
    int device = asked->device;
    if (asked->photo) {
        SDL_FreeSurface(self->photo);
        self->photo = asked->photo;
        self->is_loaded = false;
    }
    self->marked = asked->marked;
    asked->photo = NULL;
    asked->device = -1;
    asked->pending = false;
    SDL_UnlockMutex(self->lock);

    segmentation result = {0};
    kiln_status status = device >= 0 || !self->context ? open_device(self, device) : KILN_OK;
    if (status == KILN_OK)
        status = catch_up(self, &result);

    SDL_LockMutex(self->lock);
    if (status == KILN_OK && !asked->pending) {
        segmentation_release(&self->finished);
        self->finished = result;
        tell(self, IDLE, "");
    } else {
        segmentation_release(&result);
    }
    return status;
}

/* With the lock, which it gives up while it waits. */
static void await_builds(worker *self)
{
    kiln_wait_params briefly = KILN_WAIT_PARAMS_INIT;
    briefly.seconds = 0.05;
    for (kiln_status status = KILN_ERR_TIMED_OUT; status == KILN_ERR_TIMED_OUT && !self->asked.pending;) {
        SDL_UnlockMutex(self->lock);
        status = kiln_context_wait_builds(self->context, &briefly);
        SDL_LockMutex(self->lock);
    }
}

static bool is_loss(kiln_status status)
{
    return status == KILN_ERR_DEVICE_LOST || status == KILN_ERR_MISMATCH;
}

/* With the lock. The photo and the samples are not on the device, so asking for the host, as the menu does, redoes the
 * job there. Returns false if there is no host to move to. */
static bool move_to_host(worker *self)
{
    int host = (int)kiln_device_list_count(self->devices) - 1;
    if (host < 0 || host == self->told.device ||
        strcmp(kiln_device_list_at(self->devices, (size_t)host)->id, "host") != 0)
        return false;
    self->asked.pending = true;
    if (self->asked.device >= 0)
        return true; /* The user has picked another device meanwhile. */
    self->asked.device = host;
    self->told.losses++;
    snprintf(self->told.loss, sizeof self->told.loss, "%s", kiln_last_error());
    return true;
}

static int work(void *user)
{
    worker *self = user;
    SDL_LockMutex(self->lock);
    while (!self->asked.quit) {
        if (!self->asked.pending) {
            SDL_CondWait(self->wake, self->lock);
            continue;
        }
        kiln_status status = serve(self);
        if (status == KILN_ERR_NOT_READY) {
            await_builds(self);
            self->asked.pending = true;
        } else if (is_loss(status) && move_to_host(self)) {
            tell(self, OPENING, "");
        } else if (status != KILN_OK && status != KILN_ERR_CANCELLED) {
            tell(self, self->told.device_count == 0 ? NO_OPENCL : FAILED, kiln_last_error());
        }
    }
    SDL_UnlockMutex(self->lock);
    unload(self);
    kiln_close(&self->context);
    kiln_device_list_destroy(&self->devices);
    return 0;
}

worker *worker_start(void)
{
    worker *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->asked.device = self->told.device = -1;
    self->asked.pending = true;
    self->lock = SDL_CreateMutex();
    self->wake = SDL_CreateCond();
    /* A driver's compiler may run on it, and needs a deep stack. */
    self->thread = self->lock && self->wake ? SDL_CreateThreadWithStackSize(work, "kiln", 8 << 20, self) : NULL;
    if (self->thread)
        return self;
    worker_stop(self);
    return NULL;
}

/* Ends a request that began by taking the lock. */
static void submit(worker *self)
{
    self->asked.pending = true;
    segmentation_release(&self->finished);
    if (self->told.phase == IDLE)
        self->told.phase = WORKING;
    SDL_CondSignal(self->wake);
    SDL_UnlockMutex(self->lock);
}

void worker_stop(worker *self)
{
    if (self->thread) {
        SDL_LockMutex(self->lock);
        self->asked.quit = true;
        submit(self);
        SDL_WaitThread(self->thread, NULL);
    }
    SDL_FreeSurface(self->asked.photo);
    SDL_FreeSurface(self->photo);
    SDL_DestroyCond(self->wake);
    SDL_DestroyMutex(self->lock);
    free(self);
}

bool worker_set_photo(worker *self, SDL_Surface *rgba)
{
    SDL_Surface *copy = SDL_DuplicateSurface(rgba);
    if (!copy)
        return false;
    SDL_LockMutex(self->lock);
    SDL_FreeSurface(self->asked.photo);
    self->asked.photo = copy;
    self->asked.marked.count = 0;
    submit(self);
    return true;
}

void worker_set_samples(worker *self, const samples *marked)
{
    SDL_LockMutex(self->lock);
    self->asked.marked = marked ? *marked : (samples){0};
    submit(self);
}

void worker_set_device(worker *self, int index)
{
    SDL_LockMutex(self->lock);
    self->asked.device = index;
    self->told.loss[0] = '\0';
    submit(self);
}

bool worker_news(worker *self, progress *now, segmentation *result)
{
    SDL_LockMutex(self->lock);
    *now = self->told;
    bool is_new = self->finished.mask != NULL;
    if (is_new) {
        segmentation_release(result);
        *result = self->finished;
        self->finished = (segmentation){0};
    }
    SDL_UnlockMutex(self->lock);
    return is_new;
}
