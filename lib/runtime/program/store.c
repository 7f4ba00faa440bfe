/* Getting programs into the cache, on a thread of Kiln's or in the helper, so that no caller waits for it. */
#include "runtime/program/program.h"

#include "os/child.h"

/* First launches that come within this time of each other go into one binary. */
static const double gather_seconds = 0.5;

typedef struct write_job {
    kn_job job;
    const kiln_context *context;
    char *name;
    kn_hash cache_key;
    kn_hash key; /* The key with which the entry was encoded. */
    kn_bytes entry;
} write_job;

typedef struct binary_job {
    kn_job job;
    kn_program *program;
    double due;
} binary_job;

static void warn_if_failed(const kiln_context *context, const char *name, kiln_status status)
{
    if (status != KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "%s is not cached: %s", name, kiln_last_error());
}

static bool write_entry(kn_job *job)
{
    write_job *write = (write_job *)job;
    warn_if_failed(write->context, write->name,
                   kn_cache_store_as(&write->context->programs->cache, &write->cache_key, &write->entry, &write->key));
    write->context->programs->pending_writes--;
    free(write->entry.data);
    free(write->name);
    free(write);
    return true;
}

void kn_store_entry(const kn_program *program, kiln_status encoded, kn_bytes *entry, const kn_hash *key)
{
    kiln_context *context = program->context;
    if (!kn_cache_is_on(&context->programs->cache))
        return;
    write_job *write = encoded == KILN_OK ? kn_allocate(1, sizeof *write) : NULL;
    char *name = write ? kn_format("%s", program->name) : NULL;
    if (!name) {
        warn_if_failed(context, program->name, KILN_ERR_OUT_OF_MEMORY);
        free(write);
        return;
    }
    *write = (write_job){{.run = write_entry}, context, name, program->cache_key, *key, *entry};
    *entry = (kn_bytes){0};
    context->programs->pending_writes++;
    if (kn_worker_add(&context->programs->storer, &write->job) != KILN_OK)
        write_entry(&write->job);
}

/* Mali compiles when the kernels are created, so the binary is read only after they are. */
void kn_store_compiled(kn_program *program)
{
    const kiln_context *context = program->context;
    const kn_executable *executable = &program->executable;
    bool is_outline = context->device.compiles_at_launch && executable->kernel_count > 0;
    if (!kn_cache_is_on(&context->programs->cache))
        return;
    kn_bytes entry = {0};
    kiln_status status = is_outline ? kn_executable_encode_part(&entry, context, executable, NULL, &program->key)
                                    : kn_executable_encode(&entry, context, executable, &program->key);
    kn_store_entry(program, status, &entry, &program->key);
    free(entry.data);
}

void kn_store_note_launch(kiln_kernel *kernel, kn_queue *queue, const char *form)
{
    kn_program *program = kernel->program;
    kn_storing *storing = &program->storing;
    kn_lock(&program->build_lock);
    if (!program->marker.path)
        kn_program_mark(&program->marker, program);
    kn_lock(&program->context->lock);
    kernel->is_kept = true;
    storing->is_unflushed = true;
    bool is_known = !*form;
    for (unsigned i = 0; i < storing->form_count; i++)
        is_known |= strcmp(storing->forms[i], form) == 0;
    if (!is_known && storing->form_count < KN_KEPT_FORMS)
        snprintf(storing->forms[storing->form_count++], sizeof *storing->forms, "%s", form);
    if (!storing->queue) {
        storing->queue = queue;
        storing->since = kn_now();
        program->references++; /* The application may release the program before it waits. */
        program->context->programs->stores_due++;
    }
    kn_unlock(&program->context->lock);
    kn_unlock(&program->build_lock);
}

static bool every_kernel_is_kept(const kn_executable *executable)
{
    for (size_t i = 0; i < executable->kernel_count; i++)
        if (!executable->kernels[i].is_kept)
            return false;
    return true;
}

static bool is_still_open(void *context)
{
    return !kn_worker_is_stopping(&((kiln_context *)context)->programs->storer);
}

static bool can_detach(const kiln_context *context)
{
    return context->programs->cache.dir && kn_child_can_detach;
}

/* KILN_ERR_CANCELLED and KILN_ERR_UNSUPPORTED mean that no helper can finish it. */
static kiln_status store_in_helper(kn_program *program, const kn_storing *storing, bool detaches)
{
    kiln_context *context = program->context;
    const kn_cache *cache = &context->programs->cache;
    kn_hash key = kn_cache_key(cache, &program->key, &program->build_key, &context->device);
    if (!kn_hash_equal(&key, &program->cache_key) || (!detaches && !is_still_open(context)))
        return KN_FAIL(KILN_ERR_CANCELLED, "the context is closing, or a variable of the compiler's has changed");
    char forms[sizeof storing->forms] = "";
    for (unsigned i = 0; i < storing->form_count; i++)
        snprintf(forms + strlen(forms), sizeof forms - strlen(forms), "%s%s", i ? "," : "", storing->forms[i]);
    kn_item *item = program->from_spirv ? kn_find_item(context, KN_ITEM_SPIRV, &program->build_key) : NULL;
    const kn_remote_build build = {context, &program->build_key,
                                   item,    detaches ? NULL : is_still_open,
                                   context, program->executable.has_variables};
    kn_bytes outline = {0};
    kn_bytes entry = {0};
    kiln_status status = kn_executable_encode_part(&outline, context, &program->executable, NULL, &program->cache_key);
    if (status == KILN_OK)
        status = kn_helper_store(&build, &entry, &outline, &program->cache_key, forms, detaches);
    if (status == KILN_OK && entry.size > 0)
        status = kn_cache_store(cache, &program->cache_key, &entry);
    free(item);
    free(outline.data);
    free(entry.data);
    return status;
}

/* Reading the binary in this process takes about as long as the first launches did, if every kernel had one. That beats
 * the helper if they were quick and the context is closing, and stands in for a helper that cannot finish. */
static void store_binary(kn_program *program, const kn_storing *storing, bool is_early)
{
    kiln_context *context = program->context;
    bool can_read = program->executable.handle && every_kernel_is_kept(&program->executable);
    bool was_quick = is_early && !storing->was_stored;
    kiln_status status =
        can_read && was_quick ? KILN_ERR_CANCELLED : store_in_helper(program, storing, can_detach(context));
    bool lacks_helper = status == KILN_ERR_CANCELLED || status == KILN_ERR_UNSUPPORTED;
    program->reads_binary_at_end = lacks_helper && can_read;
    if (!lacks_helper)
        warn_if_failed(context, program->name, status);
}

/* A launch may have failed in PoCL's compiler, and the binary would then hold what that left behind. */
static bool can_store(const kiln_context *context)
{
    return !context->lost && !context->has_failed_work && !kn_proxy_loss_of(context->device.proxy);
}

void kn_store_at_end(kn_program *program)
{
    kiln_context *context = program->context;
    kn_crash_marker_clear(&program->marker);
    if (!program->reads_binary_at_end || !can_store(context))
        return;
    kn_bytes entry = {0};
    kn_program_mark(&program->marker, program);
    kiln_status status = kn_executable_encode(&entry, context, &program->executable, &program->cache_key);
    kn_crash_marker_clear(&program->marker);
    if (status == KILN_OK)
        status = kn_cache_store(&context->programs->cache, &program->cache_key, &entry);
    warn_if_failed(context, program->name, status);
    free(entry.data);
}

static bool run_binary_job(kn_job *link)
{
    binary_job *job = (binary_job *)link;
    kn_program *program = job->program;
    kiln_context *context = program->context;
    bool is_early = kn_now() < job->due;
    if (is_early && is_still_open(context))
        return false;
    kn_lock(&context->lock);
    const kn_storing storing = program->storing;
    program->storing.has_job = false;
    program->storing.was_stored = true;
    kn_unlock(&context->lock);
    store_binary(program, &storing, is_early);
    kn_program_release(program);
    free(job);
    return true;
}

/* An earlier process that left only the outline may have ended before its job ran, and so may this one. The first job
 * then starts the helper on the caller's thread, which takes a few milliseconds. */
static void queue_binary_job(kn_program *program)
{
    kiln_context *context = program->context;
    kn_storing *storing = &program->storing;
    binary_job *job = kn_cache_is_on(&context->programs->cache) ? kn_allocate(1, sizeof *job) : NULL;
    kn_lock(&context->lock);
    bool wanted = job && !storing->has_job;
    bool at_once = storing->from_outline && !storing->was_stored && can_detach(context);
    if (wanted) {
        *job = (binary_job){{.run = run_binary_job}, program, at_once ? 0 : storing->since + gather_seconds};
        storing->has_job = true;
    }
    kn_unlock(&context->lock);
    if (wanted &&
        (at_once ? run_binary_job(&job->job) : kn_worker_add(&context->programs->storer, &job->job) == KILN_OK))
        return;
    free(job);
    kn_program_release(program);
}

/* Returns a program whose first launches were on this queue, with the reference that they took, or NULL. */
static kn_program *take_launched(kiln_context *context, const kn_queue *queue)
{
    kn_lock(&context->lock);
    kn_program *program = context->programs->stores_due ? kn_list_first(&context->programs->list) : NULL;
    while (program && program->storing.queue != queue)
        program = kn_list_next(&context->programs->list, program);
    if (program) {
        program->storing.queue = NULL;
        context->programs->stores_due--;
    }
    kn_unlock(&context->lock);
    return program;
}

void kn_store_launched(kiln_context *context, const kn_queue *queue)
{
    for (kn_program *program; (program = take_launched(context, queue));) {
        kn_lock(&program->build_lock);
        kn_crash_marker_clear(&program->marker);
        kn_unlock(&program->build_lock);
        if (can_store(context))
            KN_KEEPING_MESSAGE(queue_binary_job(program));
        else
            kn_program_release(program);
    }
}

/* Returns a program with launches since the last flush, with a new reference to it, or NULL. */
static kn_program *take_unflushed(kiln_context *context, kn_storing *storing)
{
    kn_lock(&context->lock);
    kn_program *program = kn_list_first(&context->programs->list);
    while (program && !program->storing.is_unflushed)
        program = kn_list_next(&context->programs->list, program);
    if (program) {
        program->storing.is_unflushed = false;
        program->references++;
        *storing = program->storing;
    }
    kn_unlock(&context->lock);
    return program;
}

/* A helper that has been asked before is not waited for. This one takes its turn, and finds whether work is left. */
kiln_status kiln_context_flush_cache(kiln_context *context)
{
    KILN_TRY(kn_context_check(context, "flush cache"));
    while (context->programs->pending_writes > 0)
        kn_sleep(0.001);
    if (!kn_cache_is_on(&context->programs->cache) || !can_store(context))
        return KILN_OK;
    kn_storing storing;
    kn_lock(&context->programs->flush_lock);
    for (kn_program *program; (program = take_unflushed(context, &storing));) {
        kiln_status status = store_in_helper(program, &storing, false);
        if (status != KILN_ERR_CANCELLED && status != KILN_ERR_UNSUPPORTED)
            warn_if_failed(context, program->name, status);
        kn_program_release(program);
    }
    kn_unlock(&context->programs->flush_lock);
    return KILN_OK;
}
