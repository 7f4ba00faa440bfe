/* A context's programs. Each is built once, now or in the background, and lasts while it has references. */
#include "runtime/program/program.h"

#include "base/arith.h"

typedef struct background_build {
    kn_job job;
    kn_program *program;
    kn_build_key build_key;
} background_build;

static kiln_status add_program(kn_program **program, kiln_context *context, const kn_hash *key, const char *name)
{
    kiln_program *self = kn_handle_create(sizeof(kn_program));
    kn_program *added = kn_handle_object(self);
    if (!added)
        return KILN_ERR_OUT_OF_MEMORY;
    *added = (kn_program){.self = self, .context = context, .key = *key, .name = kn_format("%s", name)};
    if (!added->name) {
        free(kn_handle_end(self));
        return KILN_ERR_OUT_OF_MEMORY;
    }
    kn_mutex_init(&added->build_lock);
    kn_list_append(&context->programs->list, &added->link);
    *program = added;
    return KILN_OK;
}

static kiln_status acquire(kn_program **program, kiln_context *context, const kn_build_key *build_key)
{
    kn_hash key = kn_build_key_hash(build_key, &context->device.identity, build_key->trust_value_sizes);
    kn_lock(&context->lock);
    *program = kn_list_first(&context->programs->list);
    while (*program && !kn_hash_equal(&(*program)->key, &key))
        *program = kn_list_next(&context->programs->list, *program);
    kiln_status status = *program ? KILN_OK : add_program(program, context, &key, build_key->source.name);
    if (status == KILN_OK)
        (*program)->references++;
    kn_unlock(&context->lock);
    return status;
}

/* The caller holds the context's lock. */
static bool is_built(const kn_program *program, bool needs_whole)
{
    return needs_whole ? program->whole : program->ready;
}

/* Returns KILN_ERR_NOT_READY if the program is yet to be built. A compile error is permanent. Any other failure is
 * reported once, and the build is then tried again. */
static kiln_status outcome(kn_program *program, bool needs_whole)
{
    kn_lock(&program->context->lock);
    kiln_status status = is_built(program, needs_whole) ? KILN_OK : KILN_ERR_NOT_READY;
    if (status != KILN_OK && program->failure != KILN_OK) {
        status = program->failure;
        kn_set_error("%s", program->failure_message ? program->failure_message : kiln_status_name(status));
        program->failure = status == KILN_ERR_BUILD_FAILED ? status : KILN_OK;
    }
    kn_unlock(&program->context->lock);
    return status;
}

static kiln_status build_once(kn_program *program, const kn_build_key *build_key, bool in_background, bool needs_whole)
{
    kiln_context *context = program->context;
    kn_lock(&program->build_lock);
    kiln_status status = outcome(program, needs_whole);
    if (status == KILN_ERR_NOT_READY) {
        status = kn_program_build(program, build_key, in_background);
        bool keep_failure = status == KILN_ERR_BUILD_FAILED || (status != KILN_OK && in_background);
        char *message = keep_failure ? kn_format("%s", kiln_last_error()) : NULL;
        kn_lock(&context->lock);
        program->ready |= status == KILN_OK;
        program->whole = status == KILN_OK && kn_executable_is_whole(&program->executable);
        program->failure = keep_failure ? status : KILN_OK;
        free(program->failure_message);
        program->failure_message = message;
        kn_unlock(&context->lock);
    }
    kn_unlock(&program->build_lock);
    return status;
}

kiln_status kn_program_complete(kn_program *program)
{
    return build_once(program, &program->build_key, false, true);
}

static void end_background_build(kn_program *program, background_build *build)
{
    kiln_context *context = program->context;
    kn_lock(&context->lock);
    program->queued = false;
    program->references--;
    context->counters.background_builds_done++;
    kn_unlock(&context->lock);
    if (build)
        kn_build_key_release(&build->build_key);
    free(build);
}

static bool run_background_build(kn_job *job)
{
    background_build *build = (background_build *)job;
    if (!kn_worker_is_stopping(&build->program->context->builder))
        build_once(build->program, &build->build_key, true, true);
    end_background_build(build->program, build);
    return true;
}

/* Takes ownership of the build key. */
static kiln_status queue_build(background_build **build, kn_program *program, kn_build_key *build_key)
{
    KILN_TRY(kn_build_key_keep(build_key));
    KILN_TRY(KN_NEW(*build, 1));
    **build = (background_build){.job.run = run_background_build, .program = program, .build_key = *build_key};
    *build_key = (kn_build_key){0};
    return kn_worker_add(&program->context->builder, &(*build)->job);
}

/* Returns KILN_ERR_NOT_READY unless it fails. */
static kiln_status build_in_background(kn_program *program, kn_build_key *build_key)
{
    kiln_context *context = program->context;
    kn_lock(&context->lock);
    bool wanted = !program->queued && !program->whole && program->failure == KILN_OK;
    program->queued |= wanted;
    program->references += wanted;
    context->counters.background_builds += wanted;
    kn_unlock(&context->lock);
    background_build *build = NULL;
    kiln_status status = wanted ? queue_build(&build, program, build_key) : KILN_OK;
    if (status == KILN_OK)
        return KN_FAIL(KILN_ERR_NOT_READY, "%s is still being built", program->name);
    end_background_build(program, build);
    return status;
}

static kiln_status get(kiln_context *context, kn_program **program, kn_build_key *build_key)
{
    KILN_TRY(acquire(program, context, build_key));
    kn_program *found = *program;
    /* A launch of a kernel that an outline lacks would wait for the compiler. */
    kiln_status status = outcome(found, build_key->no_wait);
    if (status == KILN_ERR_NOT_READY)
        status = build_key->no_wait && !context->device.is_host ? build_in_background(found, build_key)
                                                                : build_once(found, build_key, false, false);
    if (status != KILN_OK) { /* The program stays, with the outcome of its build. */
        kn_lock(&context->lock);
        found->references--;
        kn_unlock(&context->lock);
    }
    return status;
}

/* Hashes a call by the address of its text, since hashing the text itself takes longer than a launch. */
static kn_hash hash_call(const kiln_source *source, const kiln_program_params *params)
{
    const uintptr_t facts[] = {(uintptr_t)source->text, source->length, params->trust_value_sizes};
    kn_hash call_hash = {0};
    kn_hash_add(&call_hash, facts, sizeof facts);
    kn_hash_add_text(&call_hash, params->options ? params->options : "");
    for (const char *const *macro = params->defines; macro && *macro; macro++)
        kn_hash_add_text(&call_hash, *macro);
    return call_hash;
}

/* Returns NULL unless a program that is built far enough was last got by a call with this hash. */
static kn_program *acquire_by_call(kiln_context *context, const kn_hash *call_hash, bool needs_whole)
{
    kn_lock(&context->lock);
    kn_program *program = kn_list_first(&context->programs->list);
    while (program && !(kn_hash_equal(&program->call_hash, call_hash) && is_built(program, needs_whole)))
        program = kn_list_next(&context->programs->list, program);
    if (program)
        program->references++;
    kn_unlock(&context->lock);
    return program;
}

static kiln_status get_by_text(kiln_context *context, kn_program **program, const kiln_source *source,
                               const kiln_program_params *params, bool is_derived)
{
    kn_build_key build_key;
    kiln_status status = kn_build_key_make(&build_key, source, params);
    build_key.is_derived = is_derived;
    if (status == KILN_OK)
        status = get(context, program, &build_key);
    kn_build_key_release(&build_key);
    return status;
}

static kiln_status get_by_address(kiln_context *context, kn_program **program, const kiln_source *source,
                                  const kiln_program_params *params)
{
    kn_hash call_hash = hash_call(source, params);
    *program = acquire_by_call(context, &call_hash, params->no_wait);
    if (*program)
        return KILN_OK;
    KILN_TRY(get_by_text(context, program, source, params, false));
    kn_lock(&context->lock);
    (*program)->call_hash = call_hash;
    kn_unlock(&context->lock);
    return KILN_OK;
}

kiln_status kiln_program_get(kiln_context *context, kiln_program **program, const kiln_source *source,
                             const kiln_program_params *params)
{
    KN_REQUIRE("get program", program);
    *program = NULL;
    KILN_TRY(kn_context_check(context, "get program"));
    kiln_program_params taken = KILN_PROGRAM_PARAMS_INIT;
    KILN_TRY(kn_take_params("get program", &taken, params));
    kn_program *found = NULL;
    KILN_TRY(source && taken.static_source ? get_by_address(context, &found, source, &taken)
                                           : get_by_text(context, &found, source, &taken, false));
    if (taken.no_verify && !found->skips_verification)
        found->skips_verification = true;
    if (taken.trusted && !found->is_trusted)
        found->is_trusted = true;
    *program = found->self;
    return KILN_OK;
}

kiln_status kn_program_get_derived(kiln_context *context, kiln_program **program, const kiln_source *source,
                                   const kiln_program_params *params)
{
    kn_program *found = NULL;
    KILN_TRY(get_by_text(context, &found, source, params, true));
    *program = found->self;
    return KILN_OK;
}

static void destroy(kn_program *program)
{
    kn_store_at_end(program);
    kn_executable_release(&program->executable, program->context);
    kn_mutex_destroy(&program->build_lock);
    kn_build_key_release(&program->build_key);
    free(program->name);
    free(program->failure_message);
    free(kn_handle_end(program->self));
}

/* Returns true if that was the last one, in which case the caller destroys the program. */
static bool drop_reference(kn_program *program)
{
    kiln_context *context = program->context;
    kn_lock(&context->lock);
    bool last = --program->references == 0;
    if (last)
        kn_list_remove(&program->link);
    kn_unlock(&context->lock);
    return last;
}

void kn_program_release(kn_program *program)
{
    if (!drop_reference(program))
        return;
    for (size_t i = 0; i < program->executable.kernel_count; i++) {
        kn_program *coarsened = kn_handle_object(program->executable.kernels[i].auto_group.coarsened_program);
        if (coarsened && drop_reference(coarsened))
            KN_KEEPING_MESSAGE(destroy(coarsened));
    }
    KN_KEEPING_MESSAGE(destroy(program));
}

void kiln_program_release(kiln_program **program)
{
    if (!program)
        return;
    kn_program *state = kn_handle_own_object(*program);
    if (state)
        kn_program_release(state);
    *program = NULL;
}

kiln_status kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name)
{
    KN_REQUIRE("get kernel", kernel);
    *kernel = NULL;
    const kn_program *state = NULL;
    KN_RESOLVE("get kernel", state, program);
    KN_REQUIRE("get kernel", name);
    const kn_executable *executable = &state->executable;
    *kernel = kn_executable_kernel(executable, name);
    if (*kernel)
        return KILN_OK;
    kn_set_error("get kernel: %s has no kernel \"%s\"", state->name, name);
    for (size_t i = 0; i < executable->kernel_count; i++)
        kn_set_error("%s%s %s", kiln_last_error(), i ? "," : "; it has", executable->kernels[i].name);
    return KILN_ERR_INVALID_ARGUMENT;
}

size_t kiln_program_max_group_size(const kiln_program *program)
{
    const kn_program *state = kn_handle_object(program);
    if (!state)
        return 0;
    size_t limit = state->context->device.info.max_group_size;
    for (size_t i = 0; i < state->executable.kernel_count; i++)
        limit = KN_MIN(limit, state->executable.kernels[i].max_group_size);
    return limit;
}

kiln_status kiln_kernel_get(kiln_context *context, kiln_kernel **kernel, const kiln_source *source, const char *name)
{
    KN_REQUIRE("get kernel", kernel);
    *kernel = NULL;
    kiln_program *program = NULL;
    KILN_TRY(kiln_program_get(context, &program, source, NULL));
    return kiln_program_kernel(program, kernel, name);
}

kiln_status kn_programs_create(kiln_context *context)
{
    KILN_TRY(KN_NEW(context->programs, 1));
    kn_list_init(&context->programs->list);
    kn_mutex_init(&context->programs->flush_lock);
    kn_worker_init(&context->programs->storer);
    context->after_wait = kn_store_launched;
    return KILN_OK;
}

void kn_programs_destroy(kiln_context *context)
{
    kn_programs *programs = context->programs;
    if (!programs)
        return;
    kn_worker_stop(&programs->storer);
    for (kn_program *program; (program = kn_list_first(&programs->list));) {
        kn_list_remove(&program->link);
        destroy(program);
    }
    kn_mutex_destroy(&programs->flush_lock);
    kn_worker_destroy(&programs->storer);
    kn_bundle_empty(&programs->bundled);
    free(programs->cache.dir);
    free(programs);
}
