/* Asking the helper for a build. */
#include "base/arith.h"
#include "runtime/isolation/helper.h"
#include "runtime/isolation/shortage.h"
#include "runtime/program/program.h"

/* `grid` is the suffix of PoCL's name for a kernel's specialised code. */
static kiln_status run_build(const kn_remote_build *build, const char *grid, kn_verdict *verdict, kn_bytes *entry)
{
    const kn_device *device = &build->context->device;
    const kn_build_key *build_key = build->build_key;
    kn_hash fingerprint = kn_device_fingerprint(device);
    kn_hash key = kn_build_key_hash(build_key, &device->identity, build_key->trust_value_sizes);
    char specialization[96] = "";
    if (build_key->group[0] && build_key->group[0] <= device->info.max_group_size / KN_MAX(build_key->group[1], 1) /
                                                          KN_MAX(build_key->group[2], 1))
        snprintf(specialization, sizeof specialization, "%zu-%zu-%zu-goffs0%s", build_key->group[0],
                 KN_MAX(build_key->group[1], 1), KN_MAX(build_key->group[2], 1), grid);
    kn_bytes text = {0};
    kn_build_key_print(&text, build_key);
    const kn_helper_request request = {
        .fields = {[KN_REQUEST_TASK] = kn_text_span("build"),
                   [KN_REQUEST_DRIVER] = kn_text_span(device->driver),
                   [KN_REQUEST_DEVICE] = {fingerprint.bytes, KN_HASH_BYTES},
                   [KN_REQUEST_KEY] = {key.bytes, KN_HASH_BYTES},
                   [KN_REQUEST_ITEM] = build->item ? build->item->record : (kn_span){NULL, 0},
                   [KN_REQUEST_TEXT] = {text.data, text.size},
                   [KN_REQUEST_OPTIONS] = kn_text_span(build_key->options),
                   [KN_REQUEST_POCL_GROUP] = kn_text_span(specialization),
                   [KN_REQUEST_TRUST_SIZES] = {"y", build_key->trust_value_sizes}},
        .doing = build->item ? "loading it" : "compiling this program",
        .seconds = build->context->isolation.build_seconds,
        .proceed = build->proceed,
        .user = build->user};
    *entry = (kn_bytes){0};
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        status = kn_helper_run(&build->context->isolation, &request, verdict, entry);
    free(text.data);
    return status;
}

/* PoCL compiles a kernel at launch for each local size, and separately for global sizes under 65535. One process makes
 * only one of those two in advance. It leaves that in PoCL's cache, so a second process puts both in its binary. */
kiln_status kn_helper_build(const kn_remote_build *build, kn_verdict *verdict, kn_bytes *entry)
{
    if (build->context->device.compiles_at_launch && build->build_key->group[0] && !build->build_key->small_ranges) {
        kiln_status status = run_build(build, "", verdict, entry);
        if (status != KILN_OK || verdict->health != KN_GOOD)
            return status;
        free(entry->data);
    }
    return run_build(build, "-smallgrid", verdict, entry);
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
