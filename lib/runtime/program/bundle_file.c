#include "runtime/program/bundle_file.h"

#include "base/arith.h"
#include "base/file.h"

#include <inttypes.h>

#define MAGIC "KILNBNDL"

enum {
    VERSION = 1,
    MAGIC_BYTES = 8,
    VERSION_AT = MAGIC_BYTES,
    COUNT_AT = VERSION_AT + 4,
    HEADER_BYTES = COUNT_AT + 4,
    MAX_ITEMS = 1 << 14,
    MAX_BYTES = INT32_MAX
};

bool kn_item_is_spirv(const kn_item *item)
{
    return strcmp(item->label.kind, KN_ITEM_SPIRV) == 0;
}

static bool take_hash(kn_hash *hash, kn_span *rest)
{
    kn_span field;
    if (!kn_field_take(&field, rest) || field.size != KN_HASH_BYTES)
        return false;
    memcpy(hash->bytes, field.bytes, KN_HASH_BYTES);
    return true;
}

kiln_status kn_item_decode(kn_item *item, kn_span record)
{
    *item = (kn_item){.record = record};
    kiln_bundle_item *label = &item->label;
    if (!(kn_field_take_text(&label->kind, &record) && kn_field_take_text(&label->name, &record) &&
          kn_field_take_text(&label->options, &record) && kn_field_take_text(&label->device, &record) &&
          kn_field_take_text(&label->driver, &record) && take_hash(&item->key, &record) &&
          take_hash(&item->device, &record) && kn_field_take(&item->entry, &record)))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is damaged: an item lacks a field");
    label->bytes = item->entry.size;
    return KILN_OK;
}

static void encode_item(kn_bytes *record, const kn_item *item)
{
    const kiln_bundle_item *label = &item->label;
    const char *texts[] = {label->kind, label->name, label->options, label->device, label->driver};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++)
        kn_field_append_text(record, texts[i]);
    kn_field_append(record, (kn_span){item->key.bytes, KN_HASH_BYTES});
    kn_field_append(record, (kn_span){item->device.bytes, KN_HASH_BYTES});
    kn_field_append(record, item->entry);
}

kiln_status kn_item_copy(kn_item **copy, const kn_item *item)
{
    kn_bytes bytes = {0};
    kn_bytes_append(&bytes, item, sizeof *item);
    if (item->record.size)
        kn_bytes_append(&bytes, item->record.bytes, item->record.size);
    else
        encode_item(&bytes, item);
    *copy = (void *)bytes.data;
    kiln_status status = kn_bytes_status(&bytes);
    if (status == KILN_OK)
        status = kn_item_decode(*copy, (kn_span){*copy + 1, bytes.size - sizeof *item});
    if (status != KILN_OK) {
        free(*copy);
        *copy = NULL;
    }
    return status;
}

static kn_item **items_of(const kiln_bundle *bundle)
{
    return (void *)bundle->items.data;
}

size_t kiln_bundle_count(const kiln_bundle *bundle)
{
    return bundle ? bundle->items.size / sizeof(kn_item *) : 0;
}

const kn_item *kn_bundle_at(const kiln_bundle *bundle, size_t index)
{
    return index < kiln_bundle_count(bundle) ? items_of(bundle)[index] : NULL;
}

const kiln_bundle_item *kiln_bundle_at(const kiln_bundle *bundle, size_t index)
{
    const kn_item *item = kn_bundle_at(bundle, index);
    return item ? &item->label : NULL;
}

static size_t index_of(const kiln_bundle *bundle, const char *kind, const kn_hash *key)
{
    size_t index = 0;
    for (; index < kiln_bundle_count(bundle); index++)
        if (kn_hash_equal(&items_of(bundle)[index]->key, key) && strcmp(items_of(bundle)[index]->label.kind, kind) == 0)
            break;
    return index;
}

const kn_item *kn_bundle_find(const kiln_bundle *bundle, const char *kind, const kn_hash *key)
{
    return kn_bundle_at(bundle, index_of(bundle, kind, key));
}

/* Takes ownership of the item, whether or not this succeeds. */
static kiln_status insert(kiln_bundle *bundle, kn_item *item)
{
    size_t index = index_of(bundle, item->label.kind, &item->key);
    if (index < kiln_bundle_count(bundle)) {
        free(items_of(bundle)[index]);
        items_of(bundle)[index] = item;
        return KILN_OK;
    }
    if (index == MAX_ITEMS) {
        free(item);
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "a bundle holds at most %d items", MAX_ITEMS);
    }
    kn_bytes_append(&bundle->items, &item, sizeof(kn_item *));
    kiln_status status = kn_bytes_status(&bundle->items);
    bundle->items.failed = false;
    if (status != KILN_OK)
        free(item);
    return status;
}

kiln_status kn_bundle_add(kiln_bundle *bundle, const kn_item *item)
{
    kn_item *copy = NULL;
    KILN_TRY(kn_item_copy(&copy, item));
    return insert(bundle, copy);
}

static kiln_status add_from_own_file(kiln_bundle *bundle, const kn_item *item)
{
    kn_item *view = NULL;
    KILN_TRY(KN_NEW(view, 1));
    *view = *item;
    return insert(bundle, view);
}

void kn_bundle_empty(kiln_bundle *bundle)
{
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++)
        free(items_of(bundle)[i]);
    free(bundle->items.data);
    free(bundle->file);
    *bundle = (kiln_bundle){0};
}

kiln_status kiln_bundle_create(kiln_bundle **bundle)
{
    KN_REQUIRE("create bundle", bundle);
    return KN_NEW(*bundle, 1);
}

void kiln_bundle_destroy(kiln_bundle **bundle)
{
    if (!bundle || !*bundle)
        return;
    kn_bundle_empty(*bundle);
    free(*bundle);
    *bundle = NULL;
}

kiln_status kiln_bundle_merge(kiln_bundle *bundle, const kiln_bundle *other)
{
    KN_REQUIRE("merge bundles", bundle);
    KN_REQUIRE("merge bundles", other);
    for (size_t i = 0; i < kiln_bundle_count(other); i++)
        KILN_TRY(kn_bundle_add(bundle, kn_bundle_at(other, i)));
    return KILN_OK;
}

static kiln_status decode(kiln_bundle *bundle, const char *bytes, size_t size)
{
    if (size < MAGIC_BYTES || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is not a bundle");
    if (size < HEADER_BYTES + KN_HASH_BYTES)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is truncated");
    uint64_t version = kn_load_little(bytes + VERSION_AT, 4);
    if (version > VERSION)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "it has format version %" PRIu64 ", and this Kiln reads up to %d", version,
                       VERSION);
    if (!kn_checksum_holds(bytes, size))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is truncated or damaged: its checksum is wrong");
    kn_span rest = {bytes + HEADER_BYTES, size - HEADER_BYTES - KN_HASH_BYTES};
    for (uint64_t count = kn_load_little(bytes + COUNT_AT, 4); count > 0; count--) {
        kn_span record;
        kn_item item;
        if (!kn_field_take(&record, &rest))
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "it is damaged: it has fewer items than its header says");
        KILN_TRY(kn_item_decode(&item, record));
        KILN_TRY(bundle->file ? add_from_own_file(bundle, &item) : kn_bundle_add(bundle, &item));
    }
    return KILN_OK;
}

/* Decodes into a new bundle, and destroys that on failure. */
static kiln_status parse(kiln_bundle **bundle, const void *bytes, size_t size, const char *name)
{
    kiln_status status = decode(*bundle, bytes, size);
    if (status == KILN_OK)
        return KILN_OK;
    kiln_bundle_destroy(bundle);
    return KN_FAIL(status, "cannot read %s: %s", name, kiln_last_error());
}

kiln_status kiln_bundle_parse(kiln_bundle **bundle, const void *bytes, size_t size)
{
    KN_REQUIRE("parse bundle", bundle);
    *bundle = NULL;
    KN_REQUIRE("parse bundle", bytes);
    KILN_TRY(kiln_bundle_create(bundle));
    return parse(bundle, bytes, size, "the bundle in memory");
}

kiln_status kiln_bundle_load(kiln_bundle **bundle, const char *path)
{
    KN_REQUIRE("load bundle", bundle);
    *bundle = NULL;
    KN_REQUIRE("load bundle", path);
    kn_bytes file = {0};
    KILN_TRY(kn_file_status(kn_file_read(path, MAX_BYTES, &file.data, &file.size), "read", path));
    kiln_status status = kiln_bundle_create(bundle);
    if (status != KILN_OK) {
        free(file.data);
        return status;
    }
    (*bundle)->file = file.data;
    return parse(bundle, file.data, file.size, path);
}

static kiln_status encode(kn_bytes *bytes, const kiln_bundle *bundle)
{
    char header[HEADER_BYTES] = MAGIC;
    kn_store_little(header + VERSION_AT, 4, VERSION);
    kn_store_little(header + COUNT_AT, 4, kiln_bundle_count(bundle));
    kn_bytes_append(bytes, header, sizeof header);
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++)
        kn_field_append(bytes, kn_bundle_at(bundle, i)->record);
    KILN_TRY(kn_bytes_status(bytes));
    if (bytes->size > MAX_BYTES - KN_HASH_BYTES)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "save bundle: %zu bytes are over the limit of 2 GiB", bytes->size);
    return kn_append_checksum(bytes);
}

kiln_status kiln_bundle_save(const kiln_bundle *bundle, const char *path)
{
    KN_REQUIRE("save bundle", bundle);
    KN_REQUIRE("save bundle", path);
    kn_bytes bytes = {0};
    kiln_status status = encode(&bytes, bundle);
    if (status == KILN_OK)
        return kn_save_text(path, &bytes);
    free(bytes.data);
    return status;
}
