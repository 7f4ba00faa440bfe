#include "runtime/program/bundles.h"

#include "runtime/core/context.h"
#include "runtime/program/spirv.h"

/* Takes `other`, which is NULL if `status` is a failure. */
static void take_in(kiln_bundle **bundle, kiln_bundle **other, kiln_status status, const kn_logger *logger)
{
    if (status == KILN_OK && *bundle) {
        status = kiln_bundle_merge(*bundle, *other);
    } else if (status == KILN_OK) {
        *bundle = *other;
        *other = NULL;
    }
    kiln_bundle_destroy(other);
    if (status != KILN_OK)
        kn_log(logger, KILN_LOG_WARN, "a bundle is passed over: %s", kiln_last_error());
}

void kn_bundles_read(kiln_bundle **bundle, const kiln_open_params *params, const kn_logger *logger)
{
    const char *path = params->bundle_path && *params->bundle_path ? params->bundle_path : kn_env("KILN_BUNDLE");
    kiln_bundle *other = NULL;
    *bundle = NULL;
    if (params->bundle)
        take_in(bundle, &other, kiln_bundle_parse(&other, params->bundle, params->bundle_bytes), logger);
    if (path && strcmp(path, "off") != 0)
        take_in(bundle, &other, kiln_bundle_load(&other, path), logger);
}

static bool suits(const kn_item *item, const kn_device *device, bool takes_spirv)
{
    return kn_item_is_spirv(item) ? takes_spirv : kn_hash_equal(&item->device, &device->identity);
}

kiln_status kiln_context_use_bundle(kiln_context *context, const kiln_bundle *bundle)
{
    KILN_TRY(kn_context_check(context, "use bundle"));
    KN_REQUIRE("use bundle", bundle);
    const kn_device *device = &context->device;
    bool takes_spirv = kn_takes_spirv(device);
    bool found = false;
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++) {
        const kn_item *item = kn_bundle_at(bundle, i);
        if (!suits(item, device, takes_spirv))
            continue;
        kn_lock(&context->lock);
        kiln_status status = kn_bundle_add(&context->bundled, item);
        kn_unlock(&context->lock);
        KILN_TRY(status);
        found = true;
    }
    KILN_TRY(kn_choices_adopt(context, bundle));
    if (!found)
        kn_log(&context->logger, KILN_LOG_WARN, "a bundle is passed over: it has nothing for %s with driver %s%s",
               device->info.name, device->info.driver_version, takes_spirv ? "" : ", which takes no SPIR-V");
    return KILN_OK;
}

static bool suits_wholly(const kiln_bundle *bundle, const kn_device *device)
{
    bool takes_spirv = kn_takes_spirv(device);
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++)
        if (!suits(kn_bundle_at(bundle, i), device, takes_spirv))
            return false;
    return kiln_bundle_count(bundle) > 0;
}

/* From a bundle that has more, the items are copied, so that those of other devices do not stay in memory. */
kiln_status kn_bundles_hand_over(kiln_context *context, kiln_bundle **bundle)
{
    kiln_status status = KILN_OK;
    if (suits_wholly(*bundle, &context->device)) {
        context->bundled = **bundle;
        **bundle = (kiln_bundle){0};
        status = kn_choices_adopt(context, &context->bundled);
    } else if (*bundle) {
        status = kiln_context_use_bundle(context, *bundle);
    }
    kiln_bundle_destroy(bundle);
    return status;
}

kn_item *kn_bundles_find(kiln_context *context, const char *kind, const kn_build_key *build_key)
{
    /* A binary whose value sizes were measured serves those who would have trusted them, too. */
    const kn_hash *device = &context->device.identity;
    const kn_hash keys[] = {strcmp(kind, KN_ITEM_SPIRV) == 0 ? build_key->content
                                                             : kn_build_key_hash(build_key, device, false),
                            kn_build_key_hash(build_key, device, build_key->trust_value_sizes)};
    kn_item *copy = NULL;
    kn_lock(&context->lock);
    const kn_item *item = kn_bundle_find(&context->bundled, kind, &keys[0]);
    item = item ? item : kn_bundle_find(&context->bundled, kind, &keys[1]);
    if (item)
        kn_item_copy(&copy, item);
    kn_unlock(&context->lock);
    return copy;
}

void kn_bundles_explain_miss(kiln_context *context, const kn_build_key *build_key)
{
    const char *name = kn_path_name(build_key->source.name);
    char options[256];
    bool has_namesake = false;
    kn_lock(&context->lock);
    for (size_t i = 0; i < kiln_bundle_count(&context->bundled) && !has_namesake; i++) {
        const kiln_bundle_item *item = kiln_bundle_at(&context->bundled, i);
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
