#include "runtime/tune/ranking.h"

#include "base/arith.h"

#include <inttypes.h>

#define MAGIC "KILNRANK"

enum {
    VERSION = 1,
    MAGIC_BYTES = 8,
    VERSION_AT = MAGIC_BYTES,
    COUNT_AT = VERSION_AT + 4,
    KEY_AT = COUNT_AT + 4,
    DEVICE_AT = KEY_AT + KN_HASH_BYTES,
    HEADER_BYTES = DEVICE_AT + KN_HASH_BYTES
};

/* These are offsets in the field that follows a candidate's name. */
enum {
    NANOSECONDS_AT = 0,
    WORKSPACE_AT = 8,
    MATH_AT = 16,
    DETERMINISTIC_AT,
    CLBLAST_AT,
    FACTS_BYTES
};

static void encode_ranked(kn_bytes *bytes, const kn_ranked *candidate)
{
    unsigned char facts[FACTS_BYTES];
    kn_store_little(facts + NANOSECONDS_AT, 8, candidate->nanoseconds);
    kn_store_little(facts + WORKSPACE_AT, 8, candidate->workspace_bytes);
    facts[MATH_AT] = (unsigned char)candidate->math;
    facts[DETERMINISTIC_AT] = candidate->deterministic;
    facts[CLBLAST_AT] = candidate->uses_clblast;
    kn_field_append_text(bytes, candidate->name);
    kn_field_append(bytes, (kn_span){facts, sizeof facts});
}

kiln_status kn_ranking_encode(kn_bytes *bytes, const kn_ranking *ranking)
{
    char header[HEADER_BYTES] = MAGIC;
    kn_store_little(header + VERSION_AT, 4, VERSION);
    kn_store_little(header + COUNT_AT, 4, ranking->count);
    memcpy(header + KEY_AT, ranking->key.bytes, KN_HASH_BYTES);
    memcpy(header + DEVICE_AT, ranking->device.bytes, KN_HASH_BYTES);
    kn_bytes_append(bytes, header, sizeof header);
    kn_field_append_text(bytes, ranking->name);
    kn_field_append_text(bytes, ranking->problem);
    for (size_t i = 0; i < ranking->count; i++)
        encode_ranked(bytes, &ranking->ranked[i]);
    return kn_append_checksum(bytes);
}

/* Refuses a NUL within the text, so that a ranking has one encoding. */
static bool take_text(const char **text, kn_span *rest)
{
    return kn_field_take_text(text, rest) && *text + strlen(*text) + 1 == rest->bytes;
}

static bool take_ranked(kn_ranked *candidate, kn_span *rest)
{
    const char *name = NULL;
    kn_span field;
    if (!take_text(&name, rest) || !*name || strlen(name) >= sizeof candidate->name || !kn_field_take(&field, rest) ||
        field.size != FACTS_BYTES)
        return false;
    const unsigned char *facts = field.bytes;
    if (facts[MATH_AT] > KILN_MATH_HALF || facts[DETERMINISTIC_AT] > 1 || facts[CLBLAST_AT] > 1)
        return false;
    *candidate = (kn_ranked){.nanoseconds = kn_load_little(facts + NANOSECONDS_AT, 8),
                             .workspace_bytes = kn_load_little(facts + WORKSPACE_AT, 8),
                             .math = (kiln_math)facts[MATH_AT],
                             .deterministic = facts[DETERMINISTIC_AT],
                             .uses_clblast = facts[CLBLAST_AT]};
    memcpy(candidate->name, name, strlen(name) + 1);
    return true;
}

static bool take_body(kn_ranking *ranking, uint64_t count, kn_span rest)
{
    if (count > KN_MAX_RANKED || !take_text(&ranking->name, &rest) || !take_text(&ranking->problem, &rest))
        return false;
    for (ranking->count = 0; ranking->count < count; ranking->count++)
        if (!take_ranked(&ranking->ranked[ranking->count], &rest))
            return false;
    return rest.size == 0;
}

kiln_status kn_ranking_decode(kn_ranking *ranking, const kn_hash *key, kn_span bytes)
{
    const char *start = bytes.bytes;
    if (bytes.size < HEADER_BYTES + KN_HASH_BYTES || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is damaged: it has no header");
    uint64_t version = kn_load_little(start + VERSION_AT, 4);
    if (version != VERSION)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it has format version %" PRIu64 ", not %d", version, VERSION);
    if (!kn_checksum_holds(start, bytes.size))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is truncated or damaged: its checksum is wrong");
    if (memcmp(key->bytes, start + KEY_AT, KN_HASH_BYTES) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it belongs to another problem");
    ranking->key = *key;
    memcpy(ranking->device.bytes, start + DEVICE_AT, KN_HASH_BYTES);
    kn_span body = {start + HEADER_BYTES, bytes.size - HEADER_BYTES - KN_HASH_BYTES};
    if (!take_body(ranking, kn_load_little(start + COUNT_AT, 4), body))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is damaged: its fields are not what its header says");
    return KILN_OK;
}
