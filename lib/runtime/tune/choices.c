/* The first half of a ranking's key hashes the device and the problem, and the second the sources. A problem that was
 * never searched thus misses without a look at the sources or the disk, and a stale ranking shows by its key. */
#include "runtime/tune/choices.h"

#include "base/file.h"
#include "runtime/core/context.h"
#include "runtime/program/cache.h"
#include "runtime/source/build_key.h"
#include "runtime/tune/clblast_routines.h"

#include <errno.h>

#define SUFFIX ".choice"

enum {
    HALF_KEY_BYTES = KN_HASH_BYTES / 2,
    STORE_BYTES = 512 << 10, /* This holds one or two thousand rankings. */
    KNOWN_REQUIREMENTS = KILN_FIND_DETERMINISTIC | KILN_FIND_ALLOW_RELAXED | KILN_FIND_ALLOW_HALF
};

typedef struct entry {
    kn_hash key;
    bool bundled;
    bool unread;     /* Only the name of its file is known so far. */
    kn_bytes record; /* The encoded ranking. It is empty if the file is unread or damaged. */
    /* The first entry of a problem keeps these fields for all of that problem's entries. */
    kn_hash addresses; /* A hash of the addresses of the static sources that were last hashed. */
    kn_hash text;      /* The hash of their text. */
    bool warned_stale;
} entry;

struct kn_choices {
    kn_mutex lock;
    bool state_dir_scanned;
    kn_bytes entries;
};

static entry *entries_of(const kn_choices *choices)
{
    return (void *)choices->entries.data;
}

static size_t count_of(const kn_choices *choices)
{
    return choices->entries.size / sizeof(entry);
}

kiln_status kn_choices_create(kn_choices **choices)
{
    KILN_TRY(KN_NEW(*choices, 1));
    kn_mutex_init(&(*choices)->lock);
    return KILN_OK;
}

void kn_choices_destroy(kn_choices **choices)
{
    if (!*choices)
        return;
    for (size_t i = 0; i < count_of(*choices); i++)
        free(entries_of(*choices)[i].record.data);
    free((*choices)->entries.data);
    kn_mutex_destroy(&(*choices)->lock);
    free(*choices);
    *choices = NULL;
}

kiln_status kn_find_key_take(const char *op, kiln_find_key *resolved, const kiln_find_key *key)
{
    KN_REQUIRE(op, key);
    *resolved = (kiln_find_key)KILN_FIND_KEY_INIT;
    KILN_TRY(kn_take_params(op, resolved, key));
    key = resolved;
    KN_REQUIRE(op, key->name);
    KN_REQUIRE(op, key->problem);
    if (strlen(key->name) > KN_MAX_KEY_TEXT || strlen(key->problem) > KN_MAX_KEY_TEXT)
        return KN_INVALID("%s: the key's name and problem may each have at most %d bytes", op, KN_MAX_KEY_TEXT);
    for (size_t i = 0; i < key->source_count; i++)
        if (!key->sources || !key->sources[i] || !key->sources[i]->text)
            return KN_INVALID("%s: source %zu of the key, or its text, is NULL", op, i);
    return KILN_OK;
}

kiln_status kn_requirements_check(const char *op, unsigned requirements)
{
    if (requirements & ~(unsigned)KNOWN_REQUIREMENTS)
        return KN_INVALID("%s: requirements is 0x%x, which has unknown flags", op, requirements);
    return KILN_OK;
}

const char *kn_requirement_broken(unsigned requirements, kiln_math math, bool deterministic)
{
    if (math == KILN_MATH_RELAXED && !(requirements & KILN_FIND_ALLOW_RELAXED))
        return "relaxed maths is not allowed";
    if (math == KILN_MATH_HALF && !(requirements & KILN_FIND_ALLOW_HALF))
        return "half-precision maths is not allowed";
    return !deterministic && (requirements & KILN_FIND_DETERMINISTIC) ? "its results do not repeat bit for bit" : NULL;
}

/* Keys */

static kn_hash hash_problem(const kiln_context *context, const kiln_find_key *key)
{
    kn_hash hash = context->device.identity;
    kn_hash_add_text(&hash, context->hints.family == KILN_FAMILY_GPU ? "gpu" : "cpu");
    kn_hash_add_text(&hash, key->name);
    kn_hash_add_text(&hash, key->problem);
    return hash;
}

static kn_hash hash_sources(const kiln_find_key *key)
{
    kn_hash hash = {0};
    for (size_t i = 0; i < key->source_count; i++)
        kn_hash_add_source(&hash, key->sources[i]);
    return hash;
}

static kn_hash hash_sources_once(entry *first, const kiln_find_key *key)
{
    if (!key->static_sources)
        return hash_sources(key);
    kn_hash addresses = {0};
    for (size_t i = 0; i < key->source_count; i++) {
        const uintptr_t extent[] = {(uintptr_t)key->sources[i]->text, key->sources[i]->length};
        kn_hash_add(&addresses, extent, sizeof extent);
    }
    if (!kn_hash_equal(&addresses, &first->addresses)) {
        first->addresses = addresses;
        first->text = hash_sources(key);
    }
    return first->text;
}

static kn_hash join(kn_hash problem, kn_hash sources)
{
    memcpy(problem.bytes + HALF_KEY_BYTES, sources.bytes, HALF_KEY_BYTES);
    return problem;
}

/* Entries. The callers of these functions hold the lock. */

static entry *find_entry(const kn_choices *choices, const kn_hash *key, bool bundled)
{
    for (size_t i = 0; i < count_of(choices); i++)
        if (kn_hash_equal(&entries_of(choices)[i].key, key) && entries_of(choices)[i].bundled == bundled)
            return &entries_of(choices)[i];
    return NULL;
}

static entry *first_of_problem(const kn_choices *choices, const kn_hash *problem)
{
    for (size_t i = 0; i < count_of(choices); i++)
        if (memcmp(entries_of(choices)[i].key.bytes, problem->bytes, HALF_KEY_BYTES) == 0)
            return &entries_of(choices)[i];
    return NULL;
}

/* Replaces any entry with the same key and origin. It takes ownership of the record, whether or not it succeeds. */
static kiln_status put_entry(kn_choices *choices, const entry *added)
{
    entry *old = find_entry(choices, &added->key, added->bundled);
    if (old) {
        free(old->record.data);
        *old = *added;
        return KILN_OK;
    }
    kn_bytes_append(&choices->entries, added, sizeof *added);
    kiln_status status = kn_bytes_status(&choices->entries);
    choices->entries.failed = false;
    if (status != KILN_OK)
        free(added->record.data);
    return status;
}

static bool list_file(void *user, const char *name)
{
    kn_choices *choices = user;
    entry listed = {.unread = true};
    if (kn_hash_from_hex(&listed.key, name) && strcmp(name + KN_HASH_DIGITS, SUFFIX) == 0)
        kn_bytes_append(&choices->entries, &listed, sizeof listed);
    return !choices->entries.failed;
}

static kiln_status list_once(kiln_context *context)
{
    kn_choices *choices = context->choices;
    const char *dir = context->isolation.state_dir;
    if (choices->state_dir_scanned || !dir)
        return KILN_OK;
    size_t size_before = choices->entries.size;
    int error = kn_dir_visit(dir, list_file, choices);
    if (choices->entries.failed || error == ENOMEM) {
        choices->entries.size = size_before;
        choices->entries.failed = false;
        return kn_file_status(ENOMEM, "list", dir);
    }
    if (error != ENOENT && kn_file_status(error, "list", dir) != KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "the stored choices are passed over: %s", kiln_last_error());
    choices->state_dir_scanned = true;
    return KILN_OK;
}

static kiln_status read_once(kiln_context *context, entry *stored)
{
    if (!stored->unread)
        return KILN_OK;
    char *path = kn_isolation_path(&context->isolation, &stored->key, SUFFIX);
    int error = path ? kn_file_read(path, KN_MAX_RANKING_BYTES, &stored->record.data, &stored->record.size) : ENOMEM;
    kiln_status status = kn_file_status(error, "read", path ? path : "a stored choice");
    if (error != 0 && error != ENOENT && error != ENOMEM)
        kn_log(&context->logger, KILN_LOG_WARN, "a stored choice is passed over: %s", kiln_last_error());
    stored->unread = error == ENOMEM;
    free(path);
    return error == ENOMEM ? status : KILN_OK;
}

/* Sets ranking->name to NULL if there is no entry, or it is of no use. */
static kiln_status open_entry(kiln_context *context, kn_ranking *ranking, entry *stored)
{
    ranking->name = NULL;
    if (stored)
        KILN_TRY(read_once(context, stored));
    if (!stored || !stored->record.data ||
        kn_ranking_decode(ranking, &stored->key, (kn_span){stored->record.data, stored->record.size}) == KILN_OK)
        return KILN_OK;
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, &stored->key);
    kn_log(&context->logger, KILN_LOG_WARN, "the choice %s in %s is passed over: %s", hex,
           stored->bundled ? "a bundle" : context->isolation.state_dir, kiln_last_error());
    free(stored->record.data);
    stored->record = (kn_bytes){0};
    ranking->name = NULL;
    return KILN_OK;
}

static kiln_status open_local_or_bundled(kiln_context *context, kn_ranking *ranking, const kn_hash *key)
{
    KILN_TRY(open_entry(context, ranking, find_entry(context->choices, key, false)));
    return ranking->name ? KILN_OK : open_entry(context, ranking, find_entry(context->choices, key, true));
}

static kiln_status load(kiln_context *context, kn_ranking *ranking, const kiln_find_key *key)
{
    kn_choices *choices = context->choices;
    KILN_TRY(list_once(context));
    if (count_of(choices) == 0)
        return KILN_OK;
    kn_hash problem = hash_problem(context, key);
    entry *first = first_of_problem(choices, &problem);
    if (!first)
        return KILN_OK;
    kn_hash whole = join(problem, hash_sources_once(first, key));
    if (find_entry(choices, &whole, false) || find_entry(choices, &whole, true))
        return open_local_or_bundled(context, ranking, &whole);
    if (key->source_count == 0)
        return open_local_or_bundled(context, ranking, &first->key);
    if (!first->warned_stale)
        kn_log(&context->logger, KILN_LOG_WARN, "the choice for %s %s is passed over: it was made with other kernels",
               key->name, key->problem);
    first->warned_stale = true;
    return KILN_OK;
}

kiln_status kn_choices_load(kiln_context *context, kn_ranking *ranking, const kiln_find_key *key)
{
    ranking->name = NULL;
    kn_lock(&context->choices->lock);
    kiln_status status = load(context, ranking, key);
    kn_unlock(&context->choices->lock);
    if (!ranking->name)
        ranking->count = 0;
    /* The entry's own strings may be freed as soon as the lock is released. */
    ranking->name = key->name;
    ranking->problem = key->problem;
    return status;
}

kiln_status kiln_choice_get(kiln_context *context, char name[KILN_CANDIDATE_NAME_BYTES], const kiln_find_key *key,
                            const kiln_choice_params *params)
{
    KN_REQUIRE("get choice", name);
    *name = '\0';
    KILN_TRY(kn_context_check(context, "get choice"));
    kiln_find_key own_key;
    kiln_choice_params wanted = KILN_CHOICE_PARAMS_INIT;
    KILN_TRY(kn_find_key_take("get choice", &own_key, key));
    KILN_TRY(kn_take_params("get choice", &wanted, params));
    KILN_TRY(kn_requirements_check("get choice", wanted.requirements));
    kn_ranking ranking;
    KILN_TRY(kn_choices_load(context, &ranking, &own_key));
    for (const kn_ranked *candidate = ranking.ranked; candidate < ranking.ranked + ranking.count && !*name; candidate++)
        if (candidate->workspace_bytes <= wanted.workspace_limit &&
            !kn_requirement_broken(wanted.requirements, candidate->math, candidate->deterministic) &&
            (!candidate->uses_clblast || kn_clblast_check(context) == KILN_OK) &&
            (!wanted.accept || wanted.accept(wanted.accept_user, candidate->name)))
            memcpy(name, candidate->name, strlen(candidate->name) + 1);
    return KILN_OK;
}

#define NOT_KEPT "a choice will last only until the device is closed"

/* This does not wait for the disk, since the checksum catches what a power cut leaves. */
static void write_file(const kiln_context *context, const entry *stored)
{
    const char *dir = context->isolation.state_dir;
    char *path = kn_isolation_path(&context->isolation, &stored->key, SUFFIX);
    int error = path ? kn_dir_create(dir) : ENOMEM;
    if (!error)
        error = kn_file_replace(path, &(kn_span){stored->record.data, stored->record.size}, 1, false);
    if (kn_file_status(error, "write in", dir) != KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "%s: %s", NOT_KEPT, kiln_last_error());
    free(path);
    kn_cache_trim(dir, SUFFIX, STORE_BYTES);
}

kiln_status kn_choices_store(kiln_context *context, kn_ranking *ranking, const kiln_find_key *key)
{
    ranking->key = join(hash_problem(context, key), hash_sources(key));
    ranking->device = context->device.identity;
    ranking->name = key->name;
    ranking->problem = key->problem;
    entry stored = {.key = ranking->key};
    kn_lock(&context->choices->lock);
    kiln_status status = list_once(context);
    if (status == KILN_OK)
        status = kn_ranking_encode(&stored.record, ranking);
    if (status == KILN_OK)
        status = put_entry(context->choices, &stored);
    else
        free(stored.record.data);
    if (status == KILN_OK && context->debug)
        kn_log(&context->logger, KILN_LOG_WARN, "%s: debugging distorts the times", NOT_KEPT);
    else if (status == KILN_OK && context->isolation.state_dir)
        write_file(context, &stored);
    else if (status == KILN_OK)
        kn_log(&context->logger, KILN_LOG_WARN, "%s: there is no state folder", NOT_KEPT);
    kn_unlock(&context->choices->lock);
    return status;
}

/* Bundles */

kiln_status kn_choices_adopt(kiln_context *context, const kiln_bundle *bundle)
{
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++) {
        const kn_item *item = kn_bundle_at(bundle, i);
        if (strcmp(item->label.kind, KN_ITEM_CHOICE) != 0 || !kn_hash_equal(&item->device, &context->device.identity))
            continue;
        entry adopted = {.key = item->key, .bundled = true};
        kn_bytes_append(&adopted.record, item->entry.bytes, item->entry.size);
        KILN_TRY(kn_bytes_status(&adopted.record));
        kn_lock(&context->choices->lock);
        kiln_status status = put_entry(context->choices, &adopted);
        kn_unlock(&context->choices->lock);
        KILN_TRY(status);
    }
    return KILN_OK;
}

static kiln_status export_entries(kiln_bundle *bundle, kiln_context *context)
{
    const kn_device *device = &context->device;
    KILN_TRY(list_once(context));
    for (size_t i = 0; i < count_of(context->choices); i++) {
        entry *stored = &entries_of(context->choices)[i];
        kn_ranking ranking;
        KILN_TRY(open_entry(context, &ranking, stored->bundled ? NULL : stored));
        if (!ranking.name || !kn_hash_equal(&ranking.device, &device->identity))
            continue;
        const kn_item item = {
            .label = {KN_ITEM_CHOICE, ranking.name, ranking.problem, device->info.name, device->info.driver_version, 0},
            .key = ranking.key,
            .device = ranking.device,
            .entry = {stored->record.data, stored->record.size}};
        KILN_TRY(kn_bundle_add(bundle, &item));
    }
    return KILN_OK;
}

kiln_status kiln_bundle_add_choices(kiln_bundle *bundle, kiln_context *context)
{
    KILN_TRY(kn_context_check(context, "add choices"));
    KN_REQUIRE("add choices", bundle);
    kn_lock(&context->choices->lock);
    kiln_status status = export_entries(bundle, context);
    kn_unlock(&context->choices->lock);
    return status;
}
