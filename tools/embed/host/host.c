/* Listing the builds that a request stands for, and taking them through the steps. */
#include "job.h"

#include "base/arith.h"
#include "base/file.h"
#include "compilers/run.h"
#include "os/tool.h"
#include "runtime/source/options.h"

#include <string.h>

enum {
    OLDEST_CLANG = 14,
    VERSION_SECONDS = 120
};

static const char *const level_names[EMBED_LEVELS] = {"baseline", "avx2", "avx512"};

/* Leaves what `clang --version` says in `version`. */
static kiln_status find_clang(embed_job *job, kn_bytes *version)
{
    job->clang = job->request->clang ? job->request->clang : kn_env("KILN_CLANG") ? kn_env("KILN_CLANG") : "clang";
    if (tool_run((const char *[]){job->clang, "--version", NULL}, version, NULL, VERSION_SECONDS) != KILN_OK)
        return KN_FAIL(KILN_ERR_BUILD_FAILED,
                       "%s:1: error: host code needs clang %d or later, but %s. Install it, or name it with --clang or "
                       "KILN_CLANG",
                       job->request->source.name, OLDEST_CLANG, kiln_last_error());
    const char *number = strstr(version->data, "clang version ");
    const char *own_target = strstr(version->data, "Target: ");
    if (!number || !own_target || strtol(number + strlen("clang version "), NULL, 10) < OLDEST_CLANG)
        return KN_FAIL(KILN_ERR_BUILD_FAILED, "%s:1: error: host code needs clang %d or later, but %s is %.*s",
                       job->request->source.name, OLDEST_CLANG, job->clang, (int)strcspn(version->data, "\r\n"),
                       version->data);
    const char *target = job->request->target ? job->request->target : own_target + strlen("Target: ");
    const kn_word triple = {target, target + strcspn(target, "\r\n")};
    snprintf(job->target, sizeof job->target, "--target=%.*s", IR_TEXT(triple));
    job->is_x86 = ir_starts_with(triple, "x86_64-");
    job->is_windows = ir_find(triple, "windows") || ir_find(triple, "mingw");
    if (!job->is_x86 && !ir_starts_with(triple, "aarch64-") && !ir_starts_with(triple, "arm64-"))
        return KN_INVALID("host code is for x86_64 and aarch64, and not for %.*s", IR_TEXT(triple));
    return KILN_OK;
}

static void release_build(embed_build *build)
{
    kn_build_key_release(&build->key);
    free(build->options.data);
    free(build->calls.data);
    free(build->log.data);
    free(build->table.data);
    *build = (embed_build){0};
}

/* The host compiles every version as 1.2, but it refuses a version that any driver would. */
static kiln_status check_language(const char *options)
{
    static const char prefix[] = "-cl-std=";
    static const char *const versions[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};
    for (kn_build_option option; kn_build_option_next(&option, &options);) {
        const kn_word word = {option.text, option.text + option.length};
        bool is_valid = option.is_define || !ir_starts_with(word, prefix);
        for (size_t i = 0; i < KN_COUNT_OF(versions) && !is_valid; i++)
            is_valid = kn_word_is((kn_word){word.start + strlen(prefix), word.end}, versions[i]);
        if (!is_valid)
            return KN_INVALID("the options have %.*s; the version must be CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0",
                              IR_TEXT(word));
    }
    return KILN_OK;
}

static kiln_status add_build(embed_job *job, const char *options, host_level level)
{
    embed_build *build = &job->builds[job->build_count++];
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.defines = job->request->defines;
    KILN_TRY(kn_build_key_make(&build->key, &job->request->source, &params));
    KILN_TRY(check_language(build->key.options));
    build->level = level;
    kn_build_key_print_for_host(&build->options, &build->key);
    KILN_TRY(kn_bytes_status(&build->options));
    for (const embed_build *other = job->builds; other < build; other++) {
        if (other->level == level && strcmp(other->options.data, build->options.data) == 0) {
            release_build(&job->builds[--job->build_count]);
            break;
        }
    }
    return KILN_OK;
}

static kiln_status add_variant(embed_job *job, const embed_variant *variant)
{
    bool is_known = !variant->level;
    for (int level = 0; level < EMBED_LEVELS; level++) {
        bool is_named = variant->level && strcmp(variant->level, level_names[level]) == 0;
        is_known |= is_named;
        if ((is_named || !variant->level) && (job->is_x86 || level == HOST_BASELINE))
            KILN_TRY(add_build(job, variant->options, (host_level)level));
    }
    return is_known ? KILN_OK
                    : KN_INVALID("the level is \"%s\"; it must be baseline, avx2, avx512 or all", variant->level);
}

static kiln_status list_builds(embed_job *job)
{
    const embed_host_request *request = job->request;
    KILN_TRY(KN_NEW(job->builds, (request->variant_count + 1) * EMBED_LEVELS));
    for (size_t i = 0; i < request->variant_count; i++)
        KILN_TRY(add_variant(job, &request->variants[i]));
    if (request->variant_count == 0)
        KILN_TRY(add_variant(job, &(embed_variant){"", NULL}));
    return job->build_count > 0 ? KILN_OK : KN_INVALID("no --host-options are for the baseline, which is all of Arm");
}

/* The builds of a source mostly fail alike, so only the first failure is reported. */
typedef struct step {
    const embed_job *job;
    kiln_status (*run)(const embed_job *job, size_t index);
    kn_mutex lock;
    size_t failed;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
} step;

static kiln_status run_task(void *user, size_t index, kn_chunk *chunk)
{
    (void)chunk;
    step *state = user;
    kn_lock(&state->lock);
    bool is_needless = state->failed < index;
    kn_unlock(&state->lock);
    kiln_status status = is_needless ? KILN_OK : state->run(state->job, index);
    kn_lock(&state->lock);
    if (status != KILN_OK && index < state->failed) {
        state->failed = index;
        state->status = status;
        snprintf(state->message, sizeof state->message, "%s", kiln_last_error());
    }
    kn_unlock(&state->lock);
    return KILN_OK;
}

static kiln_status run_step(const embed_job *job, kiln_status (*run)(const embed_job *, size_t), size_t count)
{
    step state = {.job = job, .run = run, .lock = KN_MUTEX_INIT, .failed = SIZE_MAX};
    KILN_TRY(kn_run_tasks(
        &(kn_tasks){.op = "compile", .count = count, .threads = KN_THREADS_AUTO, .run = run_task, .user = &state}));
    if (state.status == KILN_OK)
        return KILN_OK;
    const char *options = run == embed_compile_builtins ? "" : job->builds[state.failed].options.data;
    return KN_FAIL(state.status, "%s%s%s", state.message, *options ? "\nThat was with " : "", options);
}

static void print_warnings(const embed_job *job)
{
    for (size_t i = 0; i < job->build_count; i++) {
        size_t first = 0;
        while (strcmp(job->builds[first].log.data, job->builds[i].log.data) != 0)
            first++;
        if (first == i)
            fputs(job->builds[i].log.data, stderr);
    }
}

static kiln_status compile(kn_bytes *object, embed_job *job)
{
    KILN_TRY(kn_file_status(kn_dir_create_temporary(job->dir, sizeof job->dir), "create", job->dir));
    const embed_path path = embed_path_of(job, 0, ".o");
    kiln_status status = run_step(job, embed_find_calls, job->build_count);
    if (status == KILN_OK)
        status = run_step(job, embed_compile_builtins, EMBED_LEVELS);
    if (status == KILN_OK)
        status = run_step(job, embed_compile_build, job->build_count);
    if (status == KILN_OK) {
        print_warnings(job);
        status = embed_link_object(job, path.text);
    }
    if (status == KILN_OK)
        status = kn_load_file(object, path.text);
    tool_remove_dir(job->dir);
    return status;
}

/* Names the object's file in the folder of KILN_EMBED_CACHE, after all that it is made from. */
static char *cache_path(const embed_job *job, const char *dir, const kn_bytes *version)
{
    const char *const texts[] = {KN_VERSION, version->data, job->target, job->request->symbol};
    const kiln_source sources[] = {job->request->source, embed_builtins_cl, embed_layout_h, embed_prologue_h};
    kn_hash hash = {0};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++)
        kn_hash_add_text(&hash, texts[i]);
    for (size_t i = 0; i < KN_COUNT_OF(sources); i++)
        kn_hash_add(&hash, sources[i].text, sources[i].length);
    for (size_t i = 0; i < job->build_count; i++) {
        kn_hash_add_text(&hash, job->builds[i].key.summary);
        kn_hash_add_text(&hash, level_names[job->builds[i].level]);
    }
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, &hash);
    return kn_format("%s/%s.o", dir, hex);
}

static kiln_status make_object(embed_job *job, kn_bytes *object, kn_bytes *version)
{
    KILN_TRY(find_clang(job, version));
    KILN_TRY(list_builds(job));
    const char *dir = kn_env("KILN_EMBED_CACHE");
    char *cached = dir ? cache_path(job, dir, version) : NULL;
    kiln_status status = KILN_OK;
    if (!cached || kn_load_file(object, cached) != KILN_OK) {
        status = compile(object, job);
        if (status == KILN_OK && cached && kn_dir_create(dir) == 0)
            kn_file_replace(cached, &(kn_span){object->data, object->size}, 1, true);
    }
    free(cached);
    KILN_TRY(status);
    return kn_save_file(job->request->output, &(kn_span){object->data, object->size}, 1);
}

kiln_status embed_host_code(const embed_host_request *request)
{
    embed_job job = {.request = request};
    kn_bytes object = {0};
    kn_bytes version = {0};
    kiln_status status = make_object(&job, &object, &version);
    for (size_t i = 0; i < job.build_count; i++)
        release_build(&job.builds[i]);
    free(job.builds);
    free(object.data);
    free(version.data);
    return status;
}
