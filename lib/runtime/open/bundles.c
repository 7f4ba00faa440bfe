/* Reading the bundles that an application names, and giving their programs and choices to a context. */
#include "runtime/open/lifecycle.h"
#include "runtime/program/program.h"
#include "runtime/program/spirv.h"
#include "runtime/tune/choices.h"

#include <string.h>

/* Merges `other` into the bundle, and destroys it. `other` is NULL if `status` is a failure. */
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
        kiln_status status = kn_bundle_add(&context->programs->bundled, item);
        kn_unlock(&context->lock);
        KILN_TRY(status);
        found = true;
    }
    KILN_TRY(kn_choices_adopt(context, bundle));
    /* The host device needs no programs, so an application's bundle is not at fault for having none. */
    if (!found && !device->is_host)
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

/* If the bundle also serves other devices, this device's items are copied, so that the rest do not stay in memory. */
kiln_status kn_bundles_hand_over(kiln_context *context, kiln_bundle *bundle)
{
    if (!suits_wholly(bundle, &context->device))
        return bundle ? kiln_context_use_bundle(context, bundle) : KILN_OK;
    context->programs->bundled = *bundle;
    *bundle = (kiln_bundle){0};
    return kn_choices_adopt(context, &context->programs->bundled);
}
