/* Compiling programs into a bundle, each in a helper of its own where a helper can open the device. */
#include "base/scheduler.h"
#include "runtime/open/probe.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/program.h"

typedef struct precompilation {
    kiln_context *context;
    kn_build_key *build_keys;
    kn_bytes *entries; /* An entry is empty if its build failed. */
    size_t count;
} precompilation;

static kiln_status compile_here(kiln_context *context, const kn_build_key *build_key, kn_bytes *entry)
{
    kn_hash key = kn_build_key_hash(build_key, &context->device.identity, build_key->trust_value_sizes);
    kn_executable compiled = {0};
    KILN_TRY(kn_executable_compile(&compiled, context, build_key));
    kiln_status status = kn_executable_encode(entry, context, &compiled, &key);
    kn_executable_release(&compiled, context);
    return status;
}

static kiln_status compile_one(void *user, size_t index, kn_chunk *chunk)
{
    const precompilation *work = user;
    const kn_build_key *build_key = &work->build_keys[index];
    kn_verdict verdict = {0};
    kiln_status status =
        kn_helper_build(&(kn_remote_build){work->context, build_key, NULL, kn_chunk_proceeds, chunk, false}, &verdict,
                        &work->entries[index]);
    if (status == KILN_ERR_UNSUPPORTED)
        status = compile_here(work->context, build_key, &work->entries[index]);
    else if (status == KILN_OK && verdict.health != KN_GOOD)
        status = kn_fail_by_verdict(&verdict);
    if (status != KILN_OK) {
        work->entries[index].size = 0;
        kn_explain_build_failure(work->context, build_key->source.name);
    }
    return status;
}

/* Adds the entries in the order of the request, whichever build ended first. */
static kiln_status add_entries(kiln_bundle *bundle, const precompilation *work)
{
    const kn_device *device = &work->context->device;
    for (size_t i = 0; i < work->count; i++) {
        const kn_build_key *build_key = &work->build_keys[i];
        const kn_item item = {.label = {KN_ITEM_BINARY, kn_build_key_label(build_key), build_key->summary,
                                        device->info.name, device->info.driver_version, 0},
                              .key = kn_build_key_hash(build_key, &device->identity, build_key->trust_value_sizes),
                              .device = device->identity,
                              .entry = {work->entries[i].data, work->entries[i].size}};
        if (item.entry.size > 0)
            KILN_TRY(kn_bundle_add(bundle, &item));
    }
    return KILN_OK;
}

static kiln_status report_log(const precompilation *work, size_t index, const kiln_compile_params *params)
{
    const kn_build_key *build_key = &work->build_keys[index];
    kn_hash key = kn_build_key_hash(build_key, &work->context->device.identity, build_key->trust_value_sizes);
    kn_entry entry;
    char *log = NULL;
    KILN_TRY(kn_entry_decode(&entry, &key, work->entries[index].data, work->entries[index].size));
    KILN_TRY(kn_build_key_show_log(&log, build_key, entry.log));
    KN_KEEPING_MESSAGE(params->report(params->report_user, index, log));
    free(log);
    return KILN_OK;
}

/* With these in the bundle, a first start compiles nothing. */
static kiln_status add_test(precompilation *work, const kiln_bundle *bundle, const kn_device_test *test)
{
    kiln_program_params params;
    const kiln_program_spec spec = test->spec(&work->context->device, &params);
    if (kn_test_find(test, bundle, &work->context->device))
        return KILN_OK;
    return kn_build_key_make(&work->build_keys[work->count++], spec.source, spec.params);
}

static kiln_status compile_all(kiln_bundle *bundle, precompilation *work, const kiln_program_spec *programs,
                               size_t count, const kiln_compile_params *params)
{
    KILN_TRY(KN_NEW(work->build_keys, (uint64_t)count + 2));
    KILN_TRY(KN_NEW(work->entries, (uint64_t)count + 2));
    for (size_t i = 0; i < count; i++)
        KILN_TRY(kn_build_key_make(&work->build_keys[work->count++], programs[i].source, programs[i].params));
    KILN_TRY(add_test(work, bundle, &kn_known_answers));
    if (work->context->device.info.kind != KILN_DEVICE_CPU)
        KILN_TRY(add_test(work, bundle, &kn_measurement));
    kiln_status status = kn_run_tasks(
        &(kn_tasks){"compile", work->count, params->jobs, compile_one, work, params->progress, params->progress_user});
    KILN_TRY(add_entries(bundle, work));
    for (size_t i = 0; i < count && params->report; i++)
        if (work->entries[i].size > 0)
            KILN_TRY(report_log(work, i, params));
    return status;
}

kiln_status kiln_bundle_compile(kiln_bundle *bundle, kiln_context *context, const kiln_program_spec *programs,
                                size_t count, const kiln_compile_params *params)
{
    KILN_TRY(kn_context_check(context, "compile"));
    KN_REQUIRE("compile", bundle);
    if (count > 0)
        KN_REQUIRE("compile", programs);
    kiln_compile_params resolved = KILN_COMPILE_PARAMS_INIT;
    KILN_TRY(kn_take_params("compile", &resolved, params));
    if (context->device.is_host) {
        kn_set_error("compile: the host device has no compiler, and needs no bundle");
        return kn_context_advise_driver(context);
    }
    if (!context->isolation.helper)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "compile: each build runs in kiln-helper, which is off or was not found");
    precompilation work = {.context = context};
    kiln_status status = compile_all(bundle, &work, programs, count, &resolved);
    for (size_t i = 0; i < work.count; i++) {
        kn_build_key_release(&work.build_keys[i]);
        free(work.entries[i].data);
    }
    free(work.build_keys);
    free(work.entries);
    return status;
}
