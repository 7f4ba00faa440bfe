/* Asking the helper for a build. */
#include "base/arith.h"
#include "runtime/isolation/helper.h"
#include "runtime/isolation/shortage.h"
#include "runtime/program/program.h"

/* Adds to the request the fields that every build has, and sends it. */
static kiln_status send_request(const kn_remote_build *build, kn_helper_request request, const kn_hash *key,
                                kn_verdict *verdict, kn_bytes *entry)
{
    const kn_device *device = &build->context->device;
    const kn_build_key *build_key = build->build_key;
    kn_hash fingerprint = kn_device_fingerprint(device);
    kn_bytes text = {0};
    kn_build_key_print(&text, build_key);
    kn_span *fields = request.fields;
    fields[KN_REQUEST_DRIVER] = kn_text_span(device->driver);
    fields[KN_REQUEST_DEVICE] = (kn_span){fingerprint.bytes, KN_HASH_BYTES};
    fields[KN_REQUEST_KEY] = (kn_span){key->bytes, KN_HASH_BYTES};
    fields[KN_REQUEST_ITEM] = build->item ? build->item->record : (kn_span){NULL, 0};
    fields[KN_REQUEST_TEXT] = (kn_span){text.data, text.size};
    fields[KN_REQUEST_OPTIONS] = kn_text_span(build_key->options);
    fields[KN_REQUEST_TRUST_SIZES] = (kn_span){"y", build_key->trust_value_sizes};
    request.doing = build->item ? "loading it" : "compiling this program";
    request.seconds = build->context->isolation.build_seconds;
    request.proceed = build->proceed;
    request.user = build->user;
    *entry = (kn_bytes){0};
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        status = kn_helper_run(&build->context->isolation, &request, verdict, entry);
    free(text.data);
    return status;
}

void kn_pocl_form(char form[KN_FORM_BYTES], const size_t group[3], bool has_offset, bool is_small)
{
    snprintf(form, KN_FORM_BYTES, "%zu-%zu-%zu%s%s", group[0], KN_MAX(group[1], 1), KN_MAX(group[2], 1),
             has_offset ? "" : "-goffs0", is_small ? "-smallgrid" : "");
}

static kiln_status run_build(const kn_remote_build *build, bool is_small, kn_verdict *verdict, kn_bytes *entry)
{
    const kn_device *device = &build->context->device;
    const size_t *group = build->build_key->group;
    kn_hash key = kn_build_key_hash(build->build_key, &device->identity, build->build_key->trust_value_sizes);
    char form[KN_FORM_BYTES] = "";
    if (group[0] && group[0] <= device->info.max_group_size / KN_MAX(group[1], 1) / KN_MAX(group[2], 1))
        kn_pocl_form(form, group, false, is_small);
    kn_helper_request request = {
        .fields = {[KN_REQUEST_TASK] = kn_text_span("build"), [KN_REQUEST_POCL_FORMS] = kn_text_span(form)}};
    return send_request(build, request, &key, verdict, entry);
}

/* PoCL compiles a kernel at launch for each local size, and separately for global sizes under 65535. One process makes
 * only one of those two in advance. It leaves that in PoCL's cache, so a second process puts both in its binary. */
kiln_status kn_helper_build(const kn_remote_build *build, kn_verdict *verdict, kn_bytes *entry)
{
    if (build->context->device.compiles_at_launch && build->build_key->group[0] && !build->build_key->small_ranges) {
        kiln_status status = run_build(build, false, verdict, entry);
        if (status != KILN_OK || verdict->health != KN_GOOD)
            return status;
        free(entry->data);
    }
    return run_build(build, true, verdict, entry);
}

kiln_status kn_helper_store(const kn_remote_build *build, kn_bytes *entry, const kn_bytes *outline,
                            const kn_hash *cache_key, const char *forms, bool detaches)
{
    const kn_isolation *isolation = &build->context->isolation;
    const kn_cache *cache = &build->context->programs->cache;
    const kn_span dir = kn_text_span(cache->dir);
    kn_hash subject = kn_isolation_subject(isolation, "cache", dir.bytes, dir.size);
    char *lock = kn_isolation_path(isolation, &subject, ".storing");
    char limits[16];
    kn_store_little(limits, 8, cache->limit);
    kn_store_little(limits + 8, 8, (uint64_t)KN_MIN(isolation->build_seconds + 1, (double)INT32_MAX));
    kn_helper_request request = {.fields = {[KN_REQUEST_TASK] = kn_text_span("store"),
                                            [KN_REQUEST_POCL_FORMS] = kn_text_span(forms),
                                            [KN_REQUEST_OUTLINE] = {outline->data, outline->size},
                                            [KN_REQUEST_CACHE_DIR] = dir,
                                            [KN_REQUEST_WHOLE] = {"y", build->is_whole},
                                            [KN_REQUEST_DETACH] = {"y", detaches},
                                            [KN_REQUEST_LOCK] = kn_text_span(lock),
                                            [KN_REQUEST_LIMITS] = {limits, sizeof limits}}};
    kn_verdict verdict = {0};
    kiln_status status = send_request(build, request, cache_key, &verdict, entry);
    free(lock);
    return status == KILN_OK && verdict.health != KN_GOOD ? kn_fail_by_verdict(&verdict) : status;
}

kiln_status kn_fail_by_verdict(const kn_verdict *verdict)
{
    if (verdict->shortage != KILN_OK)
        return KN_FAIL(verdict->shortage, "the driver could not finish: %s", verdict->reason);
    return KN_FAIL(verdict->health == KN_BAD ? KILN_ERR_BUILD_FAILED : KILN_ERR_TIMED_OUT, "the driver is at fault: %s",
                   verdict->reason);
}

void kn_explain_build_failure(const kiln_context *context, const char *name)
{
    /* A compiler that cannot write its files may give no log at all. */
    kn_shortage shortage = kn_shortage_find("");
    if (shortage.status != KILN_OK && !strstr(kiln_last_error(), shortage.cause))
        kn_set_error("note: %s\n%s", shortage.cause, kiln_last_error());
    kn_set_error("%s does not build for %s:\n%s", name, context->device.info.name, kiln_last_error());
}
