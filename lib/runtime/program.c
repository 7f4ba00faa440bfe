/* Finding a program: in memory, then in the cache, then by compiling it. */
#include "runtime/program.h"

#include "base/arith.h"
#include "runtime/cache.h"

static kn_hash key_of(const kiln_context *context, const kiln_source *source, const char *options)
{
    kn_hash key = context->device.identity;
    kn_hash_add(&key, source->text, source->length);
    kn_hash_add_text(&key, options);
    return key;
}

static kiln_status add_program(kiln_program **program, kiln_context *context, const kn_hash *key, const char *name)
{
    kiln_program *added = NULL;
    KN_TRY(KN_NEW(added, 1));
    *added = (kiln_program){.context = context, .key = *key, .name = kn_format("%s", name ? name : "a program")};
    if (!added->name) {
        free(added);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    kn_mutex_init(&added->build_lock);
    kn_list_append(&context->programs, &added->link);
    *program = added;
    return KILN_OK;
}

static kiln_status find_or_add(kiln_program **program, kiln_context *context, const kn_hash *key, const char *name)
{
    kn_lock(&context->lock);
    *program = kn_list_first(&context->programs);
    while (*program && !kn_hash_equal(&(*program)->key, key))
        *program = kn_list_next(&context->programs, *program);
    kiln_status status = *program ? KILN_OK : add_program(program, context, key, name);
    kn_unlock(&context->lock);
    return status;
}

static bool load_from_cache(kiln_program *program, const char *options)
{
    kiln_context *context = program->context;
    if (!context->cache_dir)
        return false;
    kn_entry entry;
    kn_bytes file;
    kiln_status status = kn_cache_load(&entry, &file, context->cache_dir, &program->key);
    if (status == KILN_OK)
        status = kn_executable_load(&program->executable, context, entry.binary, options);
    free(file.data);
    if (status != KILN_OK)
        kn_log(&context->logger, status == KILN_ERR_NOT_READY ? KILN_LOG_DEBUG : KILN_LOG_WARN, "cache miss for %s: %s",
               program->name, kiln_last_error());
    return status == KILN_OK;
}

/* Mali compiles when the kernels are created, so this comes after that. */
static void store_in_cache(const kiln_program *program)
{
    const kiln_context *context = program->context;
    if (!context->cache_dir)
        return;
    kn_bytes binary;
    kiln_status status = kn_executable_binary(&binary, context, &program->executable);
    if (status == KILN_OK)
        status =
            kn_cache_store(context->cache_dir, &(kn_entry){.key = program->key, .binary = {binary.data, binary.size}});
    free(binary.data);
    if (status != KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "%s is not cached: %s", program->name, kiln_last_error());
}

static kiln_status compile(kiln_program *program, const kiln_source *source, const char *options)
{
    kiln_context *context = program->context;
    kn_log(&context->logger, KILN_LOG_INFO, "compiling %s", program->name);
    kiln_status status = kn_executable_compile(&program->executable, context, source, options);
    if (status == KILN_OK) {
        program->unstored = context->device.compiles_at_launch;
        if (!program->unstored)
            store_in_cache(program);
    } else if (status == KILN_ERR_BUILD_FAILED) {
        kn_set_error("%s does not build for %s:\n%s", program->name, context->device.info.name, kiln_last_error());
        kn_log(&context->logger, KILN_LOG_ERROR, "%s", kiln_last_error());
        program->build_error = kn_format("%s", kiln_last_error());
    }
    return status;
}

static kiln_status make_ready(kiln_program *program, const kiln_source *source, const char *options)
{
    if (program->executable.handle)
        return KILN_OK;
    if (program->build_error)
        return KN_FAIL(KILN_ERR_BUILD_FAILED, "%s", program->build_error);
    kiln_context *context = program->context;
    double start = kn_now();
    bool loaded = load_from_cache(program, options);
    if (!loaded)
        KN_TRY(compile(program, source, options));
    double seconds = kn_now() - start;
    for (size_t i = 0; i < program->executable.kernel_count; i++)
        program->executable.kernels[i].program = program;

    kn_lock(&context->lock);
    context->counters.programs_loaded += loaded;
    context->counters.programs_compiled += !loaded;
    context->counters.build_seconds += seconds;
    kn_unlock(&context->lock);
    kn_log(&context->logger, KILN_LOG_INFO, "%s %s%s in %.0f ms", loaded ? "loaded" : "compiled", program->name,
           loaded ? " from the cache" : "", 1e3 * seconds);
    return KILN_OK;
}

kiln_status kiln_program_get(kiln_context *context, kiln_program **program, const kiln_source *source,
                             const kiln_program_params *params)
{
    KN_REQUIRE("get program", program);
    *program = NULL;
    KN_REQUIRE("get program", context);
    KN_REQUIRE("get program", source);
    KN_REQUIRE("get program", source->text);
    kiln_program_params resolved = KILN_PROGRAM_PARAMS_INIT;
    KN_TRY(kn_take_params("get program", &resolved, params));
    const char *options = resolved.options ? resolved.options : "";

    kn_hash key = key_of(context, source, options);
    kiln_program *found = NULL;
    KN_TRY(find_or_add(&found, context, &key, source->name));
    kn_lock(&found->build_lock);
    kiln_status status = make_ready(found, source, options);
    kn_unlock(&found->build_lock);
    *program = status == KILN_OK ? found : NULL;
    return status;
}

kiln_status kiln_program_kernel(kiln_program *program, kiln_kernel **kernel, const char *name)
{
    KN_REQUIRE("get kernel", kernel);
    *kernel = NULL;
    KN_REQUIRE("get kernel", program);
    KN_REQUIRE("get kernel", name);
    const kn_executable *executable = &program->executable;
    for (size_t i = 0; i < executable->kernel_count; i++) {
        if (strcmp(executable->kernels[i].name, name) == 0) {
            *kernel = &executable->kernels[i];
            return KILN_OK;
        }
    }
    kn_set_error("get kernel: %s has no kernel \"%s\"", program->name, name);
    for (size_t i = 0; i < executable->kernel_count; i++)
        kn_set_error("%s%s %s", kiln_last_error(), i ? "," : "; it has", executable->kernels[i].name);
    return KILN_ERR_INVALID_ARGUMENT;
}

size_t kiln_program_max_group_size(const kiln_program *program)
{
    if (!program)
        return 0;
    size_t limit = program->context->device.info.max_group_size;
    for (size_t i = 0; i < program->executable.kernel_count; i++)
        limit = KN_MIN(limit, program->executable.kernels[i].max_group_size);
    return limit;
}

kiln_status kiln_kernel_get(kiln_context *context, kiln_kernel **kernel, const kiln_source *source, const char *name)
{
    KN_REQUIRE("get kernel", kernel);
    *kernel = NULL;
    kiln_program *program = NULL;
    KN_TRY(kiln_program_get(context, &program, source, NULL));
    return kiln_program_kernel(program, kernel, name);
}

void kn_program_launched(kiln_program *program, kiln_queue *queue)
{
    kiln_context *context = program->context;
    kn_lock(&context->lock);
    context->counters.launches++;
    if (program->unstored && !program->first_queue) {
        program->first_queue = queue;
        context->stores_due++;
    }
    kn_unlock(&context->lock);
}

static kiln_program *take_due_store(kiln_context *context, const kiln_queue *queue)
{
    kn_lock(&context->lock);
    kiln_program *program = context->stores_due ? kn_list_first(&context->programs) : NULL;
    while (program && program->first_queue != queue)
        program = kn_list_next(&context->programs, program);
    if (program) {
        program->unstored = false;
        program->first_queue = NULL;
        context->stores_due--;
    }
    kn_unlock(&context->lock);
    return program;
}

void kn_programs_store_launched(kiln_context *context, const kiln_queue *queue)
{
    for (kiln_program *program = take_due_store(context, queue); program; program = take_due_store(context, queue))
        store_in_cache(program);
}

void kn_programs_destroy(kiln_context *context)
{
    kiln_program *next = kn_list_first(&context->programs);
    while (next) {
        kiln_program *program = next;
        next = kn_list_next(&context->programs, program);
        if (program->unstored)
            store_in_cache(program);
        kn_executable_release(&program->executable, context);
        kn_mutex_destroy(&program->build_lock);
        free(program->name);
        free(program->build_error);
        free(program);
    }
}
