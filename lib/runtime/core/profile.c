#include "runtime/core/profile.h"

#include "base/file.h"
#include "base/number.h"
#include "runtime/core/context.h"

#include <string.h>

enum {
    MAX_TRACE_BYTES = 256 << 20 /* Events past this size are left out. */
};

typedef struct total {
    char *name;
    kn_command_kind kind;
    uint64_t count;
    double seconds;
} total;

void kn_profile_init(kn_profile *profile)
{
    *profile = (kn_profile){.origin = kn_now()};
    kn_mutex_init(&profile->lock);
}

kiln_status kn_profile_enable(kn_profile *profile, bool time_kernels)
{
    const char *path = kn_env("KILN_TRACE");
    profile->enabled = time_kernels || path;
    return kn_copy_text(&profile->trace_path, path);
}

static void print_escaped(kn_bytes *json, const char *text)
{
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            kn_bytes_print(json, "\\u%04x", (unsigned)*text);
        else
            kn_bytes_append(json, text, 1);
    }
}

/* Appends a "complete event" in Chrome's trace format, which counts microseconds. */
static void trace(kn_profile *profile, const char *category, const char *name, unsigned track, double start,
                  double seconds)
{
    kn_bytes *json = &profile->trace;
    if (!profile->trace_path || json->size > MAX_TRACE_BYTES)
        return;
    kn_bytes_print(json, "%s{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"cat\":\"%s\",\"ts\":%s,\"dur\":%s,\"name\":\"",
                   json->size ? ",\n" : "", track, category,
                   kn_number_with_digits(1e6 * (start - profile->origin), 13).text,
                   kn_number_with_digits(1e6 * seconds, 9).text);
    print_escaped(json, name);
    kn_bytes_print(json, "\"}");
}

static total *totals_of(const kn_profile *profile, size_t *count)
{
    *count = profile->totals.size / sizeof(total);
    return (void *)profile->totals.data;
}

static bool find_total(size_t *index, kn_profile *profile, kn_command_kind kind, const char *name)
{
    size_t count = 0;
    const total *totals = totals_of(profile, &count);
    for (*index = 0; *index < count; ++*index)
        if (totals[*index].kind == kind && strcmp(totals[*index].name, name) == 0)
            return true;
    total added = {.name = kn_format("%s", name), .kind = kind};
    if (added.name)
        kn_bytes_append(&profile->totals, &added, sizeof added);
    if (profile->totals.failed)
        free(added.name);
    return profile->totals.size / sizeof added > count;
}

kn_profile_tag kn_profile_tag_for(kn_profile *profile, kn_command_kind kind, const char *name, unsigned track)
{
    kn_profile_tag tag = {0};
    if (!profile->enabled || kind == KN_UNTIMED)
        return tag;
    kn_lock(&profile->lock);
    tag.track = find_total(&tag.total, profile, kind, name) ? track : 0;
    kn_unlock(&profile->lock);
    tag.queued = kn_now();
    return tag;
}

void kn_profile_build(kn_profile *profile, const char *verb, const char *name, double start, double end)
{
    kn_lock(&profile->lock);
    trace(profile, verb, name, 0, start, end - start);
    kn_unlock(&profile->lock);
}

bool kn_profile_command(kiln_context *context, uint64_t *duration_ticks, cl_event event, const kn_profile_tag *tag)
{
    kn_ticks ticks;
    if (!kn_event_ticks(context->cl, event, &ticks))
        return false;
    *duration_ticks = ticks.end > ticks.start ? ticks.end - ticks.start : 0;
    if (tag->track == 0)
        return true;
    double tick = context->quirks.tick_seconds;
    double seconds = tick * (double)*duration_ticks;
    kn_profile *profile = &context->profile;
    kn_lock(&profile->lock);
    size_t count = 0;
    total *own = &totals_of(profile, &count)[tag->total];
    own->count++;
    own->seconds += seconds;
    /* The device's clock has an origin of its own. */
    trace(profile, own->kind == KN_TRANSFER ? "transfer" : "launch", own->name, tag->track,
          tag->queued + tick * (double)(int64_t)(ticks.start - ticks.queued), seconds);
    kn_unlock(&profile->lock);
    return true;
}

void kn_profile_release(kn_profile *profile, const kn_logger *logger)
{
    const kn_span parts[] = {{"[\n", 2}, {profile->trace.data, profile->trace.size}, {"\n]\n", 3}};
    if (profile->trace_path &&
        (kn_bytes_status(&profile->trace) != KILN_OK || kn_save_file(profile->trace_path, parts, 3) != KILN_OK))
        kn_log(logger, KILN_LOG_WARN, "there is no trace: %s", kiln_last_error());
    size_t count = 0;
    total *totals = totals_of(profile, &count);
    for (size_t i = 0; i < count; i++)
        free(totals[i].name);
    free(totals);
    free(profile->trace.data);
    free(profile->trace_path);
    kn_mutex_destroy(&profile->lock);
}

/* Returns the number of timed kernels, and fills in `timing` if one has this index. */
static size_t list_kernels(kn_profile *profile, kiln_timing *timing, size_t index)
{
    kn_lock(&profile->lock);
    size_t count = 0;
    size_t kernels = 0;
    const total *totals = totals_of(profile, &count);
    for (size_t i = 0; i < count; i++)
        if (totals[i].kind == KN_LAUNCH_OF_KERNEL && kernels++ == index)
            *timing = (kiln_timing){timing->size, totals[i].name, totals[i].count, totals[i].seconds};
    kn_unlock(&profile->lock);
    return kernels;
}

size_t kiln_context_timing_count(kiln_context *context)
{
    return context && !kn_context_is_inherited(context) ? list_kernels(&context->profile, &(kiln_timing){0}, 0) : 0;
}

kiln_status kiln_context_timing(kiln_context *context, kiln_timing *timing, size_t index)
{
    KN_REQUIRE("timing", context);
    KN_REQUIRE("timing", timing);
    if (kn_context_is_inherited(context))
        return kn_context_check(context, "timing");
    kiln_timing found = KILN_TIMING_INIT;
    KILN_TRY(kn_take_params("timing", &found, timing));
    size_t count = list_kernels(&context->profile, &found, index);
    if (index >= count)
        return KN_INVALID("timing: index %zu is out of range for %zu kernels", index, count);
    memcpy(timing, &found, found.size);
    return KILN_OK;
}
