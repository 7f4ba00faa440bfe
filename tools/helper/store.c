#include "store.h"

#include "base/arith.h"
#include "os/child.h"
#include "runtime/open/lifecycle.h"
#include "runtime/program/cache_entry.h"

#include <errno.h>

static const double longest_wait_seconds = 600;

kn_hash helper_key(const kn_span *fields)
{
    kn_hash key = {0};
    memcpy(key.bytes, fields[KN_REQUEST_KEY].bytes, KN_MIN(fields[KN_REQUEST_KEY].size, sizeof key.bytes));
    return key;
}

static uint64_t limit_at(const kn_span *fields, size_t index)
{
    const kn_span limits = fields[KN_REQUEST_LIMITS];
    return limits.size >= 8 * (index + 1) ? kn_load_little((const char *)limits.bytes + 8 * index, 8) : 0;
}

kiln_status helper_await_turn(const kn_span *fields)
{
    int handle = -1;
    for (double start = kn_now(); fields[KN_REQUEST_LOCK].size > 0 &&
                                  kn_file_open_seekable(fields[KN_REQUEST_LOCK].bytes, true, &handle) == EBUSY;
         kn_sleep(0.02))
        if (kn_now() - start > longest_wait_seconds)
            return KN_FAIL(KILN_ERR_TIMED_OUT, "another helper keeps the cache busy");
    kn_child_end_after((unsigned)limit_at(fields, 1));
    return KILN_OK;
}

/* Marks the kernels that the folder's entry has too, so that none is lost. Returns false if that entry has all that is
 * asked for, or if the user has removed it. */
static bool adds_to_cache(kn_executable *outline, const kn_cache *cache, const kn_hash *key)
{
    if (!cache->dir)
        return true;
    kn_bytes bytes;
    kn_entry entry;
    bool is_there = kn_cache_load(cache, &bytes, key) == KILN_OK;
    bool is_whole = is_there && kn_entry_decode(&entry, key, bytes.data, bytes.size) == KILN_OK;
    bool adds = is_there && !is_whole;
    for (size_t i = 0; i < outline->kernel_count && is_whole; i++) {
        kiln_kernel *kernel = &outline->kernels[i];
        if (kn_outline_has_code(entry.signatures, kernel->name))
            kernel->is_kept = true;
        else
            adds |= kernel->is_kept;
    }
    free(bytes.data);
    return adds;
}

/* The text always differs from the application's, since PoCL can crash when two processes compile one program. */
static kiln_status build_kept(kn_executable *part, kiln_context *context, const kn_span *fields,
                              const kn_executable *outline, bool drops_others)
{
    kn_bytes text = {0};
    kn_bytes_print(&text, "typedef int kiln_for_the_cache;\n%s", drops_others ? kn_drop_kernels_text : "");
    for (size_t i = 0; i < outline->kernel_count && drops_others; i++) {
        const char *name = outline->kernels[i].name;
        if (outline->kernels[i].is_kept)
            kn_bytes_print(&text, "#undef %s\n#define %s(...) " KN_KEEP_KERNEL " %s(__VA_ARGS__)\n", name, name, name);
    }
    kn_bytes_append(&text, fields[KN_REQUEST_TEXT].bytes, fields[KN_REQUEST_TEXT].size);
    char *options = kn_format("-w %s", (const char *)fields[KN_REQUEST_OPTIONS].bytes);
    kiln_status status = options ? kn_executable_build(part, context, &text, options) : KILN_ERR_OUT_OF_MEMORY;
    free(options);
    free(text.data);
    return status;
}

static bool has_kept_kernels(const kn_executable *part, const kn_executable *outline)
{
    for (size_t i = 0; i < outline->kernel_count; i++)
        if (outline->kernels[i].is_kept && !kn_executable_kernel(part, outline->kernels[i].name))
            return false;
    return true;
}

/* SPIR-V, C++, a program with variables and one that calls a kept kernel are built whole. */
static kiln_status build_part(kn_executable *part, kiln_context *context, const kn_span *fields, const kn_item *item,
                              const kn_executable *outline)
{
    if (item)
        return kn_executable_load_item(part, context, item, fields[KN_REQUEST_OPTIONS].bytes);
    if (fields[KN_REQUEST_WHOLE].size == 0 && build_kept(part, context, fields, outline, true) == KILN_OK &&
        has_kept_kernels(part, outline))
        return KILN_OK;
    kn_executable_release(part, context);
    return build_kept(part, context, fields, outline, false);
}

kiln_status helper_store(const kn_span *fields, const kn_device *device, const kn_item *item, kn_bytes *result)
{
    static kn_executable outline;
    static kn_executable part;
    const kn_hash key = helper_key(fields);
    const kn_span dir = fields[KN_REQUEST_CACHE_DIR];
    const kn_cache cache = {.dir = dir.size > 0 ? kn_drop_const(dir.bytes) : NULL, .limit = limit_at(fields, 0)};
    kiln_context *context = NULL;
    KILN_TRY(kn_context_open_bare(&context, device, NULL));
    KILN_TRY(kn_executable_load(&outline, context, &key, fields[KN_REQUEST_OUTLINE], ""));
    if (!adds_to_cache(&outline, &cache, &key))
        return KILN_OK;
    KILN_TRY(build_part(&part, context, fields, item, &outline));
    for (size_t i = 0; i < outline.kernel_count; i++)
        outline.kernels[i].is_kept = kn_executable_kernel(&part, outline.kernels[i].name) != NULL;
    KILN_TRY(kn_executable_encode_part(result, context, &outline, &part, &key));
    /* Another process may have stored the whole program meanwhile. */
    kiln_status status =
        cache.dir && adds_to_cache(&outline, &cache, &key) ? kn_cache_store(&cache, &key, result) : KILN_OK;
    result->size = cache.dir ? 0 : result->size;
    return status;
}
