/* Starting and ending a proxy, loading libraries into its process, and describing its loss. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"
#include "base/file.h"
#include "runtime/isolation/shortage.h"

#include <string.h>

enum {
    MAX_NAMES_BYTES = 400
};

/* No display lets one command have its GPU for nearly this long. */
static const double usual_answer_seconds = 60;

const kn_cl *kn_proxy_calls(void)
{
    static atomic_bool is_filled;
    static kn_cl table;
    kn_lock(&kn_process_lock);
    if (!is_filled) {
        kn_proxy_add_device_calls(&table);
        kn_proxy_add_queue_calls(&table);
        kn_proxy_add_memory_calls(&table);
        kn_proxy_add_transfer_calls(&table);
        kn_proxy_add_copy_calls(&table);
        kn_proxy_add_map_calls(&table);
        kn_proxy_add_program_calls(&table);
        kn_proxy_add_launch_calls(&table);
    }
    is_filled = true;
    kn_unlock(&kn_process_lock);
    return &table;
}

/* A thread that holds the lock may be waiting for room in the ring, and so has work that is unfinished. */
static bool tick(void *user)
{
    kn_proxy *proxy = user;
    kn_shared_heap_age(&proxy->heap);
    if (!kn_try_lock(&proxy->lock))
        return true;
    bool is_busy = false;
    for (kn_proxy_queue *queue = kn_list_first(&proxy->queues); queue; queue = kn_list_next(&proxy->queues, queue)) {
        kn_proxy_collect(queue);
        is_busy |= queue->ended < queue->submitted;
    }
    kn_unlock(&proxy->lock);
    return is_busy;
}

kiln_status kn_proxy_start(kn_proxy **proxy, const kn_isolation *isolation)
{
    KILN_TRY(KN_NEW(*proxy, 1));
    kn_proxy *made = *proxy;
    made->patience = (kn_patience){.seconds = isolation->probe_seconds};
    made->answer_seconds = isolation->answer_seconds;
    snprintf(made->loading.loader, sizeof made->loading.loader, "%s", isolation->loader ? isolation->loader : "");
    for (unsigned i = 0; i < KN_MAX_PLATFORMS; i++)
        made->platforms[i] = (kn_object){.proxy = made, .platform = (uint8_t)i};
    kn_mutex_init(&made->lock);
    kn_condition_init(&made->copy_ended);
    kn_list_init(&made->devices);
    kn_list_init(&made->queues);
    kn_shared_heap_init(&made->heap, &made->channel);
    int error = kn_channel_start(
        &made->channel, &(kn_channel_plan){isolation->helper, made->patience, isolation->build_seconds, tick, made});
    if (!error)
        return KILN_OK;
    kn_proxy_destroy(made);
    *proxy = NULL;
    kiln_status status = kn_file_status(error, "start", "a process for the driver");
    return kn_is_shortage_error(error) ? status : KILN_ERR_UNSUPPORTED;
}

void kn_proxy_allow_cancelling(kn_proxy *proxy, bool (*proceed)(void *user), void *user)
{
    proxy->patience.proceed = proceed;
    proxy->patience.user = user;
    kn_channel_set_patience(&proxy->channel, &proxy->patience);
}

void kn_proxy_destroy(kn_proxy *proxy)
{
    if (!proxy)
        return;
    kn_channel_release(&proxy->channel);
    kn_shared_heap_release(&proxy->heap);
    for (kn_object *device = kn_list_first(&proxy->devices), *next = NULL; device; device = next) {
        next = kn_list_next(&proxy->devices, device);
        free(device);
    }
    kn_condition_destroy(&proxy->copy_ended);
    kn_mutex_destroy(&proxy->lock);
    free(proxy);
}

/* The child answers with a status, and leaves its message in the data. */
static kiln_status load(kn_proxy *proxy, kn_request_kind kind, const kn_loading *loading, uint64_t *value)
{
    kn_shared_block *block = kn_shared_take(&proxy->heap, sizeof *loading);
    cl_int answer = kn_proxy_shortage(proxy);
    if (block) {
        memcpy(block->memory, loading, sizeof *loading);
        answer = kn_proxy_call(proxy->platforms, kind, (kn_call){.data = block->remote}, (kn_span){0}, value);
        char message[sizeof loading->message];
        memcpy(message, block->memory + offsetof(kn_loading, message), sizeof message);
        if (answer != KILN_OK)
            kn_set_error("%.*s", (int)sizeof message, message);
    }
    kn_shared_give(&proxy->heap, block);
    const kn_proxy_loss *loss = kn_proxy_loss_of(proxy);
    if (loss)
        return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s", loss->text);
    if (answer == KILN_OK || answer == KILN_ERR_NO_DEVICE || answer == KILN_ERR_UNSUPPORTED)
        return (kiln_status)answer;
    return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot load a library into the driver's process");
}

kiln_status kn_proxy_load(kn_proxy *proxy, kn_platforms *platforms, const char *name)
{
    snprintf(proxy->loading.library, sizeof proxy->loading.library, "%s", name);
    *platforms = (kn_platforms){.driver = proxy->loading.library, .proxy = proxy};
    uint64_t count = 0;
    KILN_TRY(load(proxy, KN_LOAD_DRIVER, &proxy->loading, &count));
    platforms->count = (cl_uint)KN_MIN(count, KN_MAX_PLATFORMS);
    for (cl_uint i = 0; i < platforms->count; i++) {
        platforms->ids[i] = (void *)&proxy->platforms[i];
        platforms->functions[i] = kn_proxy_calls();
    }
    return KILN_OK;
}

static kiln_status load_other(kn_proxy *proxy, kn_request_kind kind, const char *name)
{
    kn_loading loading = {.only_checks = true};
    snprintf(loading.library, sizeof loading.library, "%s", name ? name : "");
    return load(proxy, kind, &loading, NULL);
}

kiln_status kn_proxy_check_driver(kn_proxy *proxy, const char *name)
{
    return load_other(proxy, KN_LOAD_DRIVER, name);
}

kiln_status kn_proxy_load_clblast(kn_proxy *proxy, const char *path)
{
    return load_other(proxy, KN_LOAD_CLBLAST, path);
}

void kn_proxy_serve(kn_proxy *proxy, const kn_device *device, const kn_quirks *quirks)
{
    proxy->device = kn_object_of(device->id);
    proxy->shares_every_buffer = quirks->computes_in_host_pages;
    proxy->shares_host_buffers = device->info.shares_host_memory;
    proxy->needs_locked_pages = quirks->blocks_on_pageable_memory;
    proxy->tick_seconds = quirks->tick_seconds;
}

void kn_proxy_end_opening(kn_proxy *proxy, const kn_device *device)
{
    double asked = proxy->answer_seconds;
    proxy->patience.seconds = asked > 0 ? asked : usual_answer_seconds;
    proxy->patience.is_impatient = proxy->patience.seconds < usual_answer_seconds;
    /* PoCL-Remote is busy too while it tries to reach a dead server. */
    proxy->patience.spares_work = !(asked > 0) && device->info.kind == KILN_DEVICE_CPU && !kn_pocl_is_remote();
    kn_channel_set_patience(&proxy->channel, &proxy->patience);
}

void kn_proxy_begin_closing(kn_proxy *proxy)
{
    proxy->patience.spares_work = false;
    kn_channel_set_patience(&proxy->channel, &proxy->patience);
}

void kn_proxy_abandon(kn_proxy *proxy)
{
    kn_channel_stop(&proxy->channel, KN_END_ASKED, "was ended because the context was abandoned");
}

kn_shared_heap *kn_proxy_heap(kn_proxy *proxy)
{
    return &proxy->heap;
}

static void add_name(char names[MAX_NAMES_BYTES], const char *name)
{
    char entry[KN_KERNEL_NAME_BYTES + 2];
    snprintf(entry, sizeof entry, " %s,", name);
    size_t length = strlen(names);
    if (!strstr(names, entry) && length + strlen(entry) < MAX_NAMES_BYTES)
        snprintf(names + length, MAX_NAMES_BYTES - length, "%s", entry);
}

/* The caller holds the lock. */
static void describe_loss(kn_proxy *proxy)
{
    char names[MAX_NAMES_BYTES] = "";
    bool all_trusted = true;
    for (kn_proxy_queue *queue = kn_list_first(&proxy->queues); queue; queue = kn_list_next(&proxy->queues, queue)) {
        kn_proxy_collect(queue);
        for (uint64_t number = queue->ended; number < queue->submitted; number++) {
            const kn_proxy_kernel *kernel = queue->unfinished[number % KN_OUTCOMES]->kernel;
            if (kernel)
                add_name(names, kernel->name);
            all_trusted &= !kernel || kernel->is_trusted;
        }
    }
    const kn_channel_end *end = &proxy->channel.end;
    int length = (int)strlen(names);
    proxy->loss = (kn_proxy_loss){.cause = end->cause, .ran_only_trusted = length > 0 && all_trusted};
    snprintf(proxy->loss.text, sizeof proxy->loss.text, "the driver's process %s%s%.*s%s", end->clause,
             length > 0 ? " while running" : "", KN_MAX(length - 1, 0), names, end->last_words);
}

const kn_proxy_loss *kn_proxy_loss_of(kn_proxy *proxy)
{
    if (!proxy || !proxy->channel.has_ended)
        return NULL;
    kn_lock(&proxy->lock);
    if (!proxy->has_loss) {
        describe_loss(proxy);
        proxy->has_loss = true;
        for (kn_proxy_queue *queue = kn_list_first(&proxy->queues); queue; queue = kn_list_next(&proxy->queues, queue))
            kn_proxy_collect(queue);
    }
    kn_unlock(&proxy->lock);
    return &proxy->loss;
}
