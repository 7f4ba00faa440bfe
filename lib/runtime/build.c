/* Getting a program built: from the cache, else by compiling it, here or in the helper. */
#include "runtime/helper.h"
#include "runtime/program.h"

static kn_hash subject_of(const kiln_program *program)
{
    return kn_guard_subject(&program->context->guard, "program", program->key.bytes, KN_HASH_BYTES);
}

/* A miss is KILN_ERR_NOT_READY. */
static kiln_status load_from_cache(kiln_program *program, const char *options)
{
    kiln_context *context = program->context;
    kn_bytes entry;
    kiln_status status = kn_cache_load(&context->cache, &entry, &program->key);
    if (status == KILN_OK)
        status = kn_executable_load(&program->executable, context, &program->key, &entry, options);
    free(entry.data);
    if (status == KILN_OK)
        return KILN_OK;
    kn_log(&context->logger, status == KILN_ERR_NOT_READY ? KILN_LOG_DEBUG : KILN_LOG_WARN, "cache miss for %s: %s",
           program->name, kiln_last_error());
    return KILN_ERR_NOT_READY;
}

static void store_entry(const kiln_program *program, kiln_status encoded, const kn_bytes *entry)
{
    const kiln_context *context = program->context;
    if (encoded != KILN_OK || kn_cache_store(&context->cache, &program->key, entry) != KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "%s is not cached: %s", program->name, kiln_last_error());
}

/* Mali compiles when the kernels are created, so this comes after that. */
void kn_program_store(kiln_program *program)
{
    kn_bytes entry = {0};
    kn_signals_keep(); /* PoCL compiles in here too */
    if (kn_cache_is_on(&program->context->cache))
        store_entry(program, kn_executable_encode(&entry, program->context, &program->executable, &program->key),
                    &entry);
    kn_signals_restore();
    free(entry.data);
    kn_marker_clear(&program->marker);
}

static kiln_status fail_by_verdict(const kn_verdict *verdict)
{
    return KN_FAIL(verdict->finding == KN_BAD ? KILN_ERR_BUILD_FAILED : KILN_ERR_TIMED_OUT,
                   "the driver is at fault: %s", verdict->reason);
}

static bool is_still_open(void *context)
{
    return !kn_worker_is_stopping(&((kiln_context *)context)->builder);
}

/* KILN_ERR_UNSUPPORTED means that it has to be done in this process. */
static kiln_status compile_in_helper(kiln_program *program, const kn_recipe *recipe, kn_verdict *verdict)
{
    kiln_context *context = program->context;
    kn_hash fingerprint = kn_device_fingerprint(&context->device);
    const kn_errand errand = {.fields = {[KN_ERRAND_TASK] = kn_text_span("build"),
                                         [KN_ERRAND_DRIVER] = kn_text_span(context->device.driver),
                                         [KN_ERRAND_DEVICE] = {fingerprint.bytes, KN_HASH_BYTES},
                                         [KN_ERRAND_KEY] = {program->key.bytes, KN_HASH_BYTES},
                                         [KN_ERRAND_TEXT] = {recipe->source.text, recipe->source.length},
                                         [KN_ERRAND_OPTIONS] = kn_text_span(recipe->options),
                                         [KN_ERRAND_TRUST_SIZES] = {"y", recipe->trust_value_sizes}},
                              .doing = "compiling this program",
                              .seconds = context->guard.build_seconds,
                              .proceed = is_still_open,
                              .user = context};
    kn_bytes entry;
    kiln_status status = kn_helper_run(&context->guard, &errand, verdict, &entry);
    if (status == KILN_OK && verdict->finding != KN_GOOD) {
        kn_hash subject = subject_of(program);
        kn_verdict_remember(&context->guard, &subject, verdict);
        status = fail_by_verdict(verdict);
    } else if (status == KILN_OK) {
        bool loaded =
            kn_executable_load(&program->executable, context, &program->key, &entry, recipe->options) == KILN_OK;
        if (loaded)
            store_entry(program, KILN_OK, &entry);
        status = loaded ? KILN_OK : KILN_ERR_UNSUPPORTED;
    }
    free(entry.data);
    return status;
}

static kiln_status compile(kiln_program *program, bool *store_later, const kn_recipe *recipe, bool use_helper,
                           kn_verdict *verdict)
{
    kiln_context *context = program->context;
    kn_log(&context->logger, KILN_LOG_INFO, "compiling %s", program->name);
    kiln_status status = use_helper ? compile_in_helper(program, recipe, verdict) : KILN_ERR_UNSUPPORTED;
    if (status != KILN_ERR_UNSUPPORTED)
        return status;
    KN_TRY(kn_executable_compile(&program->executable, context, recipe));
    *store_later = context->device.compiles_at_launch;
    if (!*store_later)
        kn_program_store(program);
    return KILN_OK;
}

static void record(kiln_program *program, bool loaded, double start)
{
    kiln_context *context = program->context;
    double end = kn_now();
    for (size_t i = 0; i < program->executable.kernel_count; i++)
        program->executable.kernels[i].program = program;
    kn_lock(&context->lock);
    context->counters.programs_loaded += loaded;
    context->counters.programs_compiled += !loaded;
    context->counters.build_seconds += end - start;
    kn_unlock(&context->lock);
    kn_profile_build(&context->profile, loaded ? "load" : "compile", program->name, start, end);
    kn_log(&context->logger, KILN_LOG_INFO, "%s %s%s in %.0f ms", loaded ? "loaded" : "compiled", program->name,
           loaded ? " from the cache" : "", 1e3 * (end - start));
}

kiln_status kn_program_build(kiln_program *program, bool *store_later, const kn_recipe *recipe, bool in_background)
{
    kiln_context *context = program->context;
    const kn_guard *guard = &context->guard;
    double start = kn_now();
    *store_later = false;
    kn_hash subject = subject_of(program);
    kn_verdict verdict;
    bool condemned = kn_verdict_recall(guard, &subject, &verdict) && verdict.finding != KN_GOOD;
    /* A process died with this program in hand. Users kill programs too, so that only sends it to the helper. */
    bool suspect = kn_markers_reap(guard, &subject) && guard->helper;
    bool timed_out_before = verdict.attempts > 0;

    kn_marker_set(&program->marker, guard, &subject);
    kiln_status status = condemned ? fail_by_verdict(&verdict) : KILN_ERR_NOT_READY;
    if (!condemned && !suspect)
        status = load_from_cache(program, recipe->options);
    bool loaded = status == KILN_OK;
    if (status == KILN_ERR_NOT_READY)
        status = compile(program, store_later, recipe, suspect || timed_out_before || in_background, &verdict);
    if (suspect && status == KILN_ERR_CANCELLED)
        kn_marker_abandon(&program->marker);
    if (status == KILN_ERR_DEVICE_LOST)
        kn_context_note_loss(context);
    if (!*store_later)
        kn_marker_clear(&program->marker);

    if (status == KILN_OK && timed_out_before)
        kn_verdict_remember(guard, &subject, &(kn_verdict){.finding = KN_GOOD});
    if (status == KILN_OK) {
        record(program, loaded, start);
    } else if (status == KILN_ERR_BUILD_FAILED || status == KILN_ERR_TIMED_OUT) {
        kn_set_error("%s does not build for %s:\n%s", program->name, context->device.info.name, kiln_last_error());
        kn_log(&context->logger, KILN_LOG_ERROR, "%s", kiln_last_error());
    }
    return status;
}
