/* Building a program from a bundle, the cache, SPIR-V or its source, in this process or in the helper. The host device
 * only loads host code. */
#include "runtime/isolation/shortage.h"
#include "runtime/program/program.h"
#include "runtime/program/spirv.h"

#include <string.h>

typedef enum origin {
    FROM_BUNDLE,
    FROM_CACHE,
    FROM_SPIRV,
    FROM_SOURCE,
    FROM_HOST_CODE
} origin;

typedef struct build {
    kn_program *program;
    const kn_build_key *build_key;
    kn_executable *executable; /* This is not the program's own if that is an outline to be completed. */
    kn_verdict verdict;        /* The stored verdict on compiling the source. */
    bool suspect;              /* An earlier process died while it was building this program. */
    bool in_background;
    bool compiled_here; /* No cache entry holds the result yet. */
    bool was_bundled;
    origin from;
} build;

static kn_hash subject_of(const kn_program *program)
{
    return kn_isolation_subject(&program->context->isolation, "program", program->key.bytes, KN_HASH_BYTES);
}

void kn_program_mark(kn_crash_marker *marker, const kn_program *program)
{
    kn_hash subject = subject_of(program);
    if (!program->context->device.proxy)
        kn_crash_marker_set(marker, &program->context->isolation, &subject);
}

/* Returns KILN_ERR_NOT_READY on a miss. */
static kiln_status load_from_cache(const build *state)
{
    kn_program *program = state->program;
    kiln_context *context = program->context;
    kn_bytes entry;
    kiln_status status = kn_cache_load(&context->programs->cache, &entry, &program->cache_key);
    if (status == KILN_OK)
        status = kn_executable_load(state->executable, context, &program->cache_key, (kn_span){entry.data, entry.size},
                                    state->build_key->options);
    free(entry.data);
    if (status == KILN_OK && state->in_background && !kn_executable_is_whole(state->executable)) {
        kn_executable_release(state->executable, context);
        status = KN_FAIL(KILN_ERR_NOT_READY, "the entry has only the kernels that were launched");
    }
    if (status == KILN_OK)
        return KILN_OK;
    kn_log(&context->logger, status == KILN_ERR_NOT_READY ? KILN_LOG_DEBUG : KILN_LOG_WARN, "cache miss for %s: %s",
           program->name, kiln_last_error());
    return KILN_ERR_NOT_READY;
}

static bool is_still_open(void *context)
{
    return !kn_worker_is_stopping(&((kiln_context *)context)->builder) && !((kiln_context *)context)->is_abandoned;
}

/* Builds from the item, or from the source if that is NULL. KILN_ERR_UNSUPPORTED means that the helper cannot do it. */
static kiln_status build_in_helper(const build *state, const kn_item *item, const kn_hash *subject, kn_verdict *verdict)
{
    kn_program *program = state->program;
    kiln_context *context = program->context;
    kn_bytes entry;
    kiln_status status = kn_helper_build(
        &(kn_remote_build){context, state->build_key, item, is_still_open, context, false}, verdict, &entry);
    if (status == KILN_OK && verdict->health != KN_GOOD) {
        kn_verdict_store(&context->isolation, subject, verdict);
        status = kn_fail_by_verdict(verdict);
    } else if (status == KILN_OK) {
        bool loaded = kn_executable_load(state->executable, context, &program->key, (kn_span){entry.data, entry.size},
                                         state->build_key->options) == KILN_OK;
        if (loaded)
            kn_store_entry(program, KILN_OK, &entry, &program->key);
        status = loaded ? KILN_OK : KILN_ERR_UNSUPPORTED;
    }
    free(entry.data);
    return status;
}

/* A build that has failed before is retried only in the helper, where a crash does no harm. */
static bool needs_helper(const build *state, const kn_verdict *verdict)
{
    return state->suspect || verdict->attempts > 0;
}

static void clear_old_failure(const kn_isolation *isolation, const kn_hash *subject, const kn_verdict *verdict)
{
    if (verdict->attempts > 0)
        kn_verdict_store(isolation, subject, &(kn_verdict){.health = KN_GOOD});
}

/* An item has its own verdict, so that the source is still tried after an item has crashed the driver. */
static kiln_status use_item(build *state, const kn_item *item)
{
    kn_program *program = state->program;
    if (kn_item_is_spirv(item))
        KILN_TRY(kn_spirv_check_source(state->build_key, &program->context->device));
    const kn_isolation *isolation = &program->context->isolation;
    kn_hash subject = kn_isolation_subject(isolation, "item", item->record.bytes, item->record.size);
    kn_hash_add(&subject, program->key.bytes, KN_HASH_BYTES);
    kn_verdict verdict;
    if (kn_verdict_load(isolation, &subject, &verdict) && verdict.health != KN_GOOD)
        return kn_fail_by_verdict(&verdict);
    bool use_helper = needs_helper(state, &verdict) || (state->in_background && kn_item_is_spirv(item));
    kiln_status status = use_helper ? build_in_helper(state, item, &subject, &verdict) : KILN_ERR_UNSUPPORTED;
    if (status == KILN_ERR_UNSUPPORTED) {
        status = kn_executable_load_item(state->executable, program->context, item, state->build_key->options);
        state->compiled_here = status == KILN_OK && kn_item_is_spirv(item);
    }
    if (status == KILN_OK)
        clear_old_failure(isolation, &subject, &verdict);
    return status;
}

kn_item *kn_find_item(kiln_context *context, const char *kind, const kn_build_key *build_key)
{
    /* A binary whose value sizes were measured serves those who would have trusted them, too. */
    const kn_hash *device = &context->device.identity;
    const kn_hash keys[] = {strcmp(kind, KN_ITEM_SPIRV) == 0 ? build_key->content
                                                             : kn_build_key_hash(build_key, device, false),
                            kn_build_key_hash(build_key, device, build_key->trust_value_sizes)};
    kn_item *copy = NULL;
    kn_lock(&context->lock);
    const kn_item *item = kn_bundle_find(&context->programs->bundled, kind, &keys[0]);
    item = item ? item : kn_bundle_find(&context->programs->bundled, kind, &keys[1]);
    if (item)
        kn_item_copy(&copy, item);
    kn_unlock(&context->lock);
    return copy;
}

/* Returns KILN_ERR_NOT_READY on a miss. */
static kiln_status load_from_bundle(build *state, const char *kind)
{
    kiln_context *context = state->program->context;
    kn_item *item = kn_find_item(context, kind, state->build_key);
    state->was_bundled |= item != NULL;
    kiln_status status = item ? use_item(state, item) : KILN_ERR_NOT_READY;
    if (item && status != KILN_OK && status != KILN_ERR_CANCELLED) {
        kn_log(&context->logger, KILN_LOG_WARN, "the bundle's %s of %s is passed over: %s",
               kn_item_is_spirv(item) ? "SPIR-V" : "binary", state->program->name, kiln_last_error());
        status = KILN_ERR_NOT_READY;
    }
    free(item);
    return status;
}

/* Warns if a bundle has a program of this name with another text or other options, since that is likely stale. */
static void explain_bundle_miss(kiln_context *context, const kn_build_key *build_key)
{
    const char *name = kn_path_name(build_key->source.name);
    char options[256];
    bool has_namesake = false;
    kn_lock(&context->lock);
    for (size_t i = 0; i < kiln_bundle_count(&context->programs->bundled) && !has_namesake; i++) {
        const kiln_bundle_item *item = kiln_bundle_at(&context->programs->bundled, i);
        has_namesake = strcmp(item->kind, KN_ITEM_CHOICE) != 0 && strcmp(kn_path_name(item->name), name) == 0;
        if (has_namesake)
            snprintf(options, sizeof options, "%s", item->options);
    }
    kn_unlock(&context->lock);
    if (has_namesake)
        kn_log(&context->logger, KILN_LOG_WARN,
               "the bundle has %s with the options \"%s\", but not this text with \"%s\"", name, options,
               build_key->summary);
}

static kiln_status compile(build *state)
{
    kn_program *program = state->program;
    kiln_context *context = program->context;
    kn_hash subject = subject_of(program);
    if (!state->was_bundled)
        explain_bundle_miss(context, state->build_key);
    kn_log(&context->logger, KILN_LOG_INFO, "compiling %s", program->name);
    /* LLVM ends its process when it runs short of anything. */
    bool use_helper = needs_helper(state, &state->verdict) || state->in_background ||
                      atomic_load(&context->programs->compiler_has_failed) || kn_shortage_find("").status != KILN_OK;
    kiln_status status = use_helper ? build_in_helper(state, NULL, &subject, &state->verdict) : KILN_ERR_UNSUPPORTED;
    if (status == KILN_ERR_UNSUPPORTED) {
        status = kn_executable_compile(state->executable, context, state->build_key);
        state->compiled_here = status == KILN_OK;
    }
    if (status == KILN_OK)
        clear_old_failure(&context->isolation, &subject, &state->verdict);
    return status;
}

static bool is_completing(const build *state)
{
    return state->executable != &state->program->executable;
}

static kiln_status try_origin(build *state)
{
    if (state->from == FROM_CACHE)
        return needs_helper(state, &state->verdict) || (is_completing(state) && !state->in_background)
                   ? KILN_ERR_NOT_READY
                   : load_from_cache(state);
    if (state->from == FROM_SOURCE)
        return state->verdict.health != KN_GOOD ? kn_fail_by_verdict(&state->verdict) : compile(state);
    return load_from_bundle(state, state->from == FROM_BUNDLE ? KN_ITEM_BINARY : KN_ITEM_SPIRV);
}

static void record(kn_program *program, origin from, double start)
{
    static const char *const origins[] = {[FROM_BUNDLE] = " from a bundle",
                                          [FROM_CACHE] = " from the cache",
                                          [FROM_SPIRV] = " from SPIR-V",
                                          [FROM_SOURCE] = "",
                                          [FROM_HOST_CODE] = " from host code"};
    kiln_context *context = program->context;
    double end = kn_now();
    bool loaded = from != FROM_SPIRV && from != FROM_SOURCE;
    kn_lock(&context->lock);
    context->counters.programs_loaded += loaded;
    context->counters.programs_from_spirv += from == FROM_SPIRV;
    context->counters.programs_compiled += from == FROM_SOURCE;
    context->counters.build_seconds += end - start;
    kn_unlock(&context->lock);
    kn_profile_build(&context->profile, loaded ? "load" : "compile", program->name, start, end);
    kn_log(&context->logger, KILN_LOG_INFO, "%s %s%s in %.0f ms", loaded ? "loaded" : "compiled", program->name,
           origins[from], 1e3 * (end - start));
}

static kiln_status try_every_origin(build *state)
{
    kn_program *program = state->program;
    kiln_context *context = program->context;
    const kn_isolation *isolation = &context->isolation;
    kn_hash subject = subject_of(program);
    kn_verdict_load(isolation, &subject, &state->verdict);
    /* Users kill programs too, so a dead process's marker only sends the build to the helper. */
    state->suspect = kn_crash_markers_reap(isolation, &subject) && isolation->helper;

    kn_crash_marker marker = {0};
    kn_program_mark(&marker, program);
    kiln_status status = try_origin(state);
    while (status == KILN_ERR_NOT_READY && !kn_proxy_loss_of(context->device.proxy) && state->from++ != FROM_SOURCE)
        status = try_origin(state);
    if (state->verdict.health != KN_GOOD && !state->build_key->is_derived)
        atomic_store(&context->programs->compiler_has_failed, true);
    kn_crash_marker_clear(&marker);
    if (kn_context_has_crashed(context) ||
        (state->suspect && (status == KILN_ERR_CANCELLED || state->verdict.shortage != KILN_OK)))
        kn_crash_marker_leave(isolation, &subject);
    if (status != KILN_OK)
        KILN_TRY(kn_context_check_process(context, program->name));
    return status;
}

/* Kernels that the helper, a bundle or the cache gave need not be stored, and nor need any on a driver that compiles
 * them all in the build. */
static void take_first(const build *state)
{
    kn_program *program = state->program;
    bool stores_at_launch = state->compiled_here && program->context->device.compiles_at_launch;
    program->from_spirv = state->from == FROM_SPIRV;
    program->storing.from_outline = !kn_executable_is_whole(&program->executable);
    for (size_t i = 0; i < program->executable.kernel_count; i++) {
        kiln_kernel *kernel = &program->executable.kernels[i];
        kernel->program = program;
        kernel->is_kept = kernel->handle && !stores_at_launch;
    }
    if (state->compiled_here)
        kn_store_compiled(program);
}

static kiln_status take_rest(const build *state)
{
    kn_program *program = state->program;
    for (size_t i = 0; i < program->executable.kernel_count && !state->compiled_here; i++)
        program->executable.kernels[i].is_kept = true;
    program->from_spirv = state->from == FROM_SPIRV;
    if (state->compiled_here) {
        program->executable.handle = state->executable->handle;
        state->executable->handle = NULL;
    }
    kn_executable_absorb(&program->executable, state->executable, program->context);
    return kn_executable_is_whole(&program->executable)
               ? KILN_OK
               : KN_FAIL(KILN_ERR_BUILD_FAILED, "it lacks a kernel that its cache entry lists; run `kiln cache clear`");
}

kiln_status kn_program_build(kn_program *program, const kn_build_key *build_key, bool in_background)
{
    kiln_context *context = program->context;
    double start = kn_now();
    kn_executable rest = {0};
    build state = {.program = program,
                   .build_key = build_key,
                   .executable = program->executable.kernels ? &rest : &program->executable,
                   .in_background = in_background,
                   .from = context->device.is_host ? FROM_HOST_CODE : FROM_BUNDLE};
    if (!is_completing(&state)) {
        kn_build_key_release(&program->build_key);
        KILN_TRY(kn_build_key_copy(&program->build_key, build_key));
        program->cache_key = kn_cache_key(&context->programs->cache, &program->key, build_key, &context->device);
    }
    kiln_status status = state.from == FROM_HOST_CODE ? kn_executable_load_host(state.executable, context, build_key)
                                                      : try_every_origin(&state);
    if (status == KILN_OK && is_completing(&state))
        status = take_rest(&state);
    else if (status == KILN_OK)
        take_first(&state);

    if (status == KILN_OK) {
        record(program, state.from, start);
    } else if (status == KILN_ERR_BUILD_FAILED || status == KILN_ERR_TIMED_OUT || state.verdict.shortage != KILN_OK) {
        kn_explain_build_failure(context, program->name);
        kn_log(&context->logger, build_key->is_derived ? KILN_LOG_DEBUG : KILN_LOG_ERROR, "%s", kiln_last_error());
    }
    return status;
}
