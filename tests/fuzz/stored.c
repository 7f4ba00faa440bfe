/* Kiln's own stored formats: fields, cache entries, bundles, rankings and verdicts. */
#include "fuzz.h"

#include "runtime/isolation/verdict.h"
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache_entry.h"
#include "runtime/tune/ranking.h"

static const kn_hash key = {{1, 2, 3}};

static bool run_fields(kn_bytes *input)
{
    kn_span rest = {input->data, input->size};
    kn_bytes again = {0};
    for (kn_span field; kn_field_take(&field, &rest);)
        kn_field_append(&again, field);
    kn_bytes_append(&again, rest.bytes, rest.size);
    expect(same_bytes(&again, input));
    free(again.data);
    return rest.size == 0;
}

static void make_fields(kn_bytes *seed, size_t index)
{
    if (index > 0)
        return;
    kn_field_append(seed, kn_text_span("first"));
    kn_field_append(seed, kn_text_span(NULL));
}

/* No fuzzer guesses a checksum, so the input is read as it is, and again with the right one. */
static bool run_sealed(bool (*read)(const kn_bytes *), kn_bytes *input)
{
    bool taken = read(input);
    if (input->size >= KN_HASH_BYTES) {
        size_t size = input->size - KN_HASH_BYTES;
        kn_hash checksum = kn_checksum(input->data, size);
        expect(!taken || memcmp(input->data + size, checksum.bytes, KN_HASH_BYTES) == 0);
        memcpy(input->data + size, checksum.bytes, KN_HASH_BYTES);
        read(input);
    }
    return taken;
}

/* An entry is always written in the latest version, so an older one comes back with another version and checksum. */
static bool read_entry(const kn_bytes *bytes)
{
    const size_t after_version = 12;
    kn_entry entry;
    if (!was_taken(kn_entry_decode(&entry, &key, bytes->data, bytes->size), "the entry"))
        return false;
    kn_bytes again = {0};
    expect(kn_entry_encode(&again, &entry) == KILN_OK && again.size == bytes->size);
    expect(memcmp(again.data + after_version, bytes->data + after_version,
                  bytes->size - after_version - KN_HASH_BYTES) == 0);
    expect(kn_entry_decode(&entry, &key, again.data, again.size) == KILN_OK);
    free(again.data);
    return true;
}

static bool run_entry(kn_bytes *input)
{
    return run_sealed(read_entry, input);
}

/* In the latest version, and in version 1. */
static void make_entry(kn_bytes *seed, size_t index)
{
    if (index > 1)
        return;
    expect(kn_entry_encode(seed, &(kn_entry){key, kn_text_span("k 1 8 x int*\n"), kn_text_span("code"),
                                             index == 0 ? "log" : NULL}) == KILN_OK);
    if (index == 1) {
        seed->data[strlen("KILNPROG")] = 1;
        seed->size -= KN_HASH_BYTES;
        expect(kn_append_checksum(seed) == KILN_OK);
    }
}

/* Destroys the bundle. */
static void save_bundle(kn_bytes *bytes, kiln_bundle *bundle)
{
    memory_files_begin(NULL, bytes);
    expect(kiln_bundle_save(bundle, "saved") == KILN_OK);
    memory_files_end();
    kiln_bundle_destroy(&bundle);
}

static void check_item(const kiln_bundle *bundle, const kn_item *item)
{
    const kiln_bundle_item *label = &item->label;
    size_t texts = strlen(label->name) + strlen(label->options) + strlen(label->device) + strlen(label->driver);
    expect(texts + label->bytes < item->record.size);
    expect(kn_bundle_find(bundle, label->kind, &item->key) == item);
}

static bool read_bundle(const kn_bytes *bytes)
{
    kiln_bundle *bundle = NULL;
    if (!was_taken(kiln_bundle_parse(&bundle, bytes->data, bytes->size), "the bundle"))
        return false;
    expect(kiln_bundle_merge(bundle, bundle) == KILN_OK);
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++)
        check_item(bundle, kn_bundle_at(bundle, i));
    kn_bytes saved[2] = {{0}};
    save_bundle(&saved[0], bundle);
    expect(kiln_bundle_parse(&bundle, saved[0].data, saved[0].size) == KILN_OK);
    save_bundle(&saved[1], bundle);
    expect(same_bytes(&saved[0], &saved[1]));
    free(saved[0].data);
    free(saved[1].data);
    return true;
}

static bool run_bundle(kn_bytes *input)
{
    return run_sealed(read_bundle, input);
}

/* With as many items as the index says. */
static void make_bundle(kn_bytes *seed, size_t index)
{
    static const char *const kinds[] = {KN_ITEM_BINARY, KN_ITEM_SPIRV, "binarz"};
    if (index > KN_COUNT_OF(kinds))
        return;
    kiln_bundle *bundle = NULL;
    expect(kiln_bundle_create(&bundle) == KILN_OK);
    for (size_t i = 0; i < index; i++) {
        kn_item item = {.label = {kinds[i], "blur", "-DN=1", "cpu", "", 0}, .key = key, .entry = kn_text_span("entry")};
        expect(kn_bundle_add(bundle, &item) == KILN_OK);
    }
    save_bundle(seed, bundle);
}

static bool read_ranking(const kn_bytes *bytes)
{
    kn_ranking ranking;
    if (!was_taken(kn_ranking_decode(&ranking, &key, (kn_span){bytes->data, bytes->size}), "it "))
        return false;
    kn_bytes again = {0};
    expect(kn_ranking_encode(&again, &ranking) == KILN_OK && same_bytes(&again, bytes));
    free(again.data);
    return true;
}

static bool run_ranking(kn_bytes *input)
{
    return run_sealed(read_ranking, input);
}

/* Empty, with one place, and full. */
static void make_ranking(kn_bytes *seed, size_t index)
{
    kn_ranking ranking = {.key = key, .name = "blur", .problem = "3x4", .count = index < 2 ? index : KN_MAX_RANKED};
    for (size_t i = 0; i < ranking.count; i++)
        ranking.ranked[i] = (kn_ranked){"tiled", 1000, i, (kiln_math)(i % 3), true, false};
    memset(ranking.ranked[1].name, 'x', KILN_CANDIDATE_NAME_BYTES - 1);
    if (index <= 2)
        expect(kn_ranking_encode(seed, &ranking) == KILN_OK);
}

static bool run_verdict(kn_bytes *input)
{
    kn_verdict verdict;
    if (!was_taken(kn_verdict_parse(&verdict, input), "verdict"))
        return false;
    kn_bytes texts[2] = {{0}};
    kn_verdict_print(&texts[0], &verdict);
    expect(kn_verdict_parse(&verdict, &texts[0]) == KILN_OK);
    kn_verdict_print(&texts[1], &verdict);
    expect(same_bytes(&texts[0], &texts[1]));
    free(texts[0].data);
    free(texts[1].data);
    return true;
}

static void make_verdict(kn_bytes *seed, size_t index)
{
    if (index <= KN_UNSURE)
        kn_verdict_print(seed,
                         &(kn_verdict){(kn_health)index,
                                       (kn_offer)index,
                                       65535,
                                       2,
                                       1700000000,
                                       key,
                                       "it crashed",
                                       {index == KN_GOOD ? 3e12 : 0, index == KN_GOOD ? 5e13 : 0, 6e-6, 1024, 0.25},
                                       KILN_OK});
}

const fuzz_target fuzz_fields = {"fields", run_fields, make_fields};
const fuzz_target fuzz_entry = {"entry", run_entry, make_entry};
const fuzz_target fuzz_bundle = {"bundle", run_bundle, make_bundle};
const fuzz_target fuzz_ranking = {"ranking", run_ranking, make_ranking};
const fuzz_target fuzz_verdict = {"verdict", run_verdict, make_verdict};
