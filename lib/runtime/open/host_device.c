/* The host device as a member of the device list, and the rules for when it comes first or helps a GPU. */
#include "runtime/open/device_list.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"
#include "runtime/core/context.h"
#include "runtime/host/host.h"

#include <string.h>

bool kn_host_is_offered(void)
{
    const char *setting = kn_env("KILN_HOST");
    return KN_HAS_HOST && !(setting && strcmp(setting, "off") == 0);
}

bool kn_host_is_named(const char *selector)
{
    return selector && kn_match_in_any_case(selector, KN_HOST_ID);
}

kiln_status kn_host_cap_threads(uint32_t *threads, uint32_t asked)
{
    const char *setting = kn_env("KILN_HOST_THREADS");
    int64_t cap = asked ? asked : *threads;
    if (!asked && setting && !(kn_parse_integer(&cap, setting, setting + strlen(setting)) && cap > 0))
        return KN_INVALID("open: KILN_HOST_THREADS is \"%s\"; it must be a whole number above 0", setting);
    *threads = (uint32_t)KN_MIN(cap, (int64_t)*threads);
    return KILN_OK;
}

kiln_status kn_host_describe(kn_device *device, const kiln_open_params *params)
{
    KILN_TRY(kn_device_query(device, kn_host_calls(), kn_host_platform(), kn_host_device()));
    return kn_host_cap_threads(&device->info.compute_units, params->host_threads);
}

bool kn_host_may_stand_in(const kn_device *host, const kiln_open_params *params)
{
    return host->is_host && !kn_selector_is_name(kn_device_selector(params)) &&
           kn_device_suits(&host->info, SIZE_MAX, params);
}

bool kn_host_may_help(const kn_device *device, const kiln_open_params *resolved)
{
    const char *selector = kn_device_selector(resolved);
    return kn_host_is_offered() && kn_is_gpu(&device->info) && !(selector && *selector) &&
           !(resolved->require & KILN_REQUIRE_GPU) && resolved->family == KILN_FAMILY_AUTO;
}

/* The caller holds the host's lock. */
static kiln_status open_beside(kiln_context *context)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = KN_HOST_ID;
    params.measuring = KILN_MEASURE_ALL;
    params.host_threads = context->host_threads;
    params.state_dir = context->isolation.state_dir;
    params.cache_dir = params.bundle_path = "off";
    params.log = context->logger.callback;
    params.log_user = context->logger.user;
    kiln_context *opened = NULL;
    KILN_TRY(kiln_open(&opened, &params));
    context->host = opened;
    return KILN_OK;
}

kiln_status kiln_context_host(kiln_context *context, kiln_context **host)
{
    KN_REQUIRE("get host", host);
    *host = NULL;
    KILN_TRY(kn_context_check(context, "get host"));
    kn_lock(&context->host_lock);
    kiln_status status = context->offers_host && !context->host ? open_beside(context) : KILN_OK;
    kn_unlock(&context->host_lock);
    KILN_TRY(status);
    /* If the context was abandoned meanwhile, the host may have missed that. */
    KILN_TRY(kn_context_check(context, "get host"));
    *host = context->host;
    return KILN_OK;
}
