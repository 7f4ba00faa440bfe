/* Running kiln_open on a thread of its own. */
#include "base/memory.h"
#include "runtime/core/context.h"

enum {
    STRINGS = 6
};

struct kiln_opening {
    kiln_open_params params;
    char *strings[STRINGS];
    kiln_progress_fn progress;
    void *progress_user;
    kn_thread thread;
    unsigned generation; /* That of the process that has the thread. */

    atomic_bool cancelled;
    kn_mutex lock; /* Guards the fields below. */
    kiln_status status;
    kiln_context *context;
    char message[KN_MESSAGE_BYTES];
};

static bool proceed(void *user, double done)
{
    kiln_opening *opening = user;
    return !opening->cancelled && (!opening->progress || opening->progress(opening->progress_user, done));
}

static void *open_context(void *user)
{
    kiln_opening *opening = user;
    kiln_context *context = NULL;
    kiln_status status = kiln_open(&context, &opening->params);
    kn_lock(&opening->lock);
    opening->status = status;
    opening->context = context;
    snprintf(opening->message, sizeof opening->message, "%s", kiln_last_error());
    kn_unlock(&opening->lock);
    return NULL;
}

static kiln_status start(kiln_opening *opening, const kiln_open_params *params)
{
    kiln_open_params *own = &opening->params;
    KILN_TRY(kn_take_params("open", own, params));
    const char **strings[STRINGS] = {&own->device,      &own->cache_dir,   &own->state_dir,
                                     &own->helper_path, &own->bundle_path, &own->clblast_path};
    for (size_t i = 0; i < STRINGS; i++) {
        KILN_TRY(kn_copy_text(&opening->strings[i], *strings[i]));
        *strings[i] = opening->strings[i];
    }
    opening->progress = own->progress;
    opening->progress_user = own->progress_user;
    own->size = sizeof *own;
    own->progress = proceed;
    own->progress_user = opening;
    if (kn_thread_start(&opening->thread, open_context, opening) != 0)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot start a thread");
    return KILN_OK;
}

static void release(kiln_opening **opening)
{
    for (size_t i = 0; i < STRINGS; i++)
        free((*opening)->strings[i]);
    kn_mutex_destroy(&(*opening)->lock);
    free(*opening);
    *opening = NULL;
}

kiln_status kiln_opening_start(kiln_opening **opening, const kiln_open_params *params)
{
    KN_REQUIRE("open", opening);
    *opening = NULL;
    kn_watch_for_fork();
    KILN_TRY(KN_NEW(*opening, 1));
    **opening = (kiln_opening){.params = KILN_OPEN_PARAMS_INIT,
                               .generation = kn_fork_generation(),
                               .status = KILN_ERR_NOT_READY,
                               .message = "the device is still being opened"};
    kn_mutex_init(&(*opening)->lock);
    kiln_status status = start(*opening, params);
    if (status != KILN_OK)
        release(opening);
    return status;
}

kiln_status kiln_opening_poll(kiln_opening *opening, kiln_context **context)
{
    KN_REQUIRE("poll opening", opening);
    KN_REQUIRE("poll opening", context);
    *context = NULL;
    if (opening->generation != kn_fork_generation())
        return KN_INHERITED("poll opening", "the opening");
    kn_lock(&opening->lock);
    kiln_status status = opening->status;
    *context = opening->context;
    opening->context = NULL;
    if (status != KILN_OK)
        kn_set_error("%s", opening->message);
    kn_unlock(&opening->lock);
    return status == KILN_OK && !*context ? KN_INVALID("poll opening: the context has already been taken") : status;
}

void kiln_opening_destroy(kiln_opening **opening)
{
    if (opening && *opening && (*opening)->generation != kn_fork_generation())
        *opening = NULL;
    if (!opening || !*opening)
        return;
    (*opening)->cancelled = true;
    kn_thread_join((*opening)->thread);
    kiln_close(&(*opening)->context);
    release(opening);
}
