#include "runtime/host/registry.h"

#include <stdatomic.h>
#include <string.h>

/* Code is only ever added, at the front. */
static _Atomic(host_code *) registered;

void kiln_host_code_add(void *code)
{
    host_code *added = code;
    if (!added || added->version != HOST_CODE_VERSION)
        return;
    /* Programs and queued launches point into the code, and may outlive a plug-in's own use of it. */
    kn_library_pin(added);
    added->next = registered;
    while (!atomic_compare_exchange_weak(&registered, &added->next, added))
        continue;
}

/* Returns false if no code is of this source. */
static bool find_best(const host_build **best, const kn_hash *source, const char *options)
{
    bool has_source = false;
    host_level level = kn_host_level();
    for (const host_code *code = registered; code; code = code->next) {
        if (memcmp(code->source_hash, source->bytes, KN_HASH_BYTES) != 0)
            continue;
        has_source = true;
        for (const host_build *build = code->builds; build < code->builds + code->build_count; build++)
            if (build->level <= level && (!*best || build->level > (*best)->level) &&
                strcmp(build->options, options) == 0)
                *best = build;
    }
    return has_source;
}

static kiln_status find(const host_build **build, const kn_build_key *build_key, const char *options)
{
    bool has_source = find_best(build, &build_key->text_hash, options);
    if (*build)
        return KILN_OK;
    if (!has_source)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s has no host code, so it needs an OpenCL driver", build_key->source.name);
    return KN_FAIL(KILN_ERR_NO_DEVICE,
                   "%s has no host code for these defines, so use an OpenCL driver, or add "
                   "--host-options '%s' to its kiln-embed",
                   build_key->source.name, options);
}

kiln_status kn_host_find(const host_build **build, const kn_build_key *build_key)
{
    *build = NULL;
    kn_bytes options = {0};
    kn_build_key_print_for_host(&options, build_key);
    kiln_status status = kn_bytes_status(&options);
    if (status == KILN_OK)
        status = find(build, build_key, options.data);
    free(options.data);
    return status;
}
