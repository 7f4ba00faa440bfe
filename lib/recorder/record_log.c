#include "recorder/record_log.h"

#include "base/arith.h"
#include "base/fields.h"
#include "base/file.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "KILNSTAT"
#define MARK "KREC"

enum {
    VERSION = 1,
    MAGIC_BYTES = 8,
    HEADER_BYTES = MAGIC_BYTES + 4,
    MARK_BYTES = 4,
    CRC_BYTES = 4,
    HEAD_BYTES = 16, /* A frame's head has the mark, two lengths, and the CRC of those. */
    SEARCH_BYTES = 4096
};

void kn_log_encode_header(kn_bytes *bytes)
{
    kn_bytes_append(bytes, MAGIC, MAGIC_BYTES);
    kn_append_little(bytes, 4, VERSION);
}

kiln_status kn_log_encode_frame(kn_bytes *bytes, kn_span parts[2], const kiln_record *record)
{
    size_t start = bytes->size;
    kn_bytes_append(bytes, (char[HEAD_BYTES]){MARK}, HEAD_BYTES);
    kn_record_encode_message(bytes, record);
    size_t message_end = bytes->size;
    kn_record_encode_scalars(bytes, record);
    kn_append_little(bytes, CRC_BYTES, 0);
    KILN_TRY(kn_bytes_status(bytes));
    if (bytes->size - start > KN_LOG_MOST_FRAME_BYTES)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "recorder: the record has %zu bytes, and the limit is %d MiB",
                       bytes->size - start, KN_LOG_MOST_FRAME_BYTES >> 20);
    char *head = bytes->data + start;
    char *end = bytes->data + bytes->size - CRC_BYTES;
    parts[0] = (kn_span){head + HEAD_BYTES, message_end - start - HEAD_BYTES};
    parts[1] = (kn_span){bytes->data + message_end, (size_t)(end - bytes->data) - message_end};
    kn_store_little(head + MARK_BYTES, 4, parts[0].size);
    kn_store_little(head + MARK_BYTES + 4, 4, parts[1].size);
    kn_store_little(head + HEAD_BYTES - CRC_BYTES, CRC_BYTES, kn_crc32c(head, HEAD_BYTES - CRC_BYTES));
    kn_store_little(end, CRC_BYTES, kn_crc32c(parts[0].bytes, parts[0].size + parts[1].size));
    return KILN_OK;
}

kiln_status kn_log_read_file(const kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size)
{
    return kn_file_status(kn_file_read_at(*(const int *)scanner->source, offset, bytes, size), "read", scanner->name);
}

kiln_status kn_log_read_header(kn_log_scanner *scanner)
{
    if (scanner->at > 0)
        return KILN_OK;
    char header[HEADER_BYTES];
    size_t size = (size_t)KN_MIN(scanner->size, HEADER_BYTES);
    KILN_TRY(scanner->read(scanner, 0, header, size));
    if (memcmp(header, MAGIC, KN_MIN(size, MAGIC_BYTES)) != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not a statistics log of Kiln's", scanner->name);
    if (size < HEADER_BYTES)
        return KILN_OK;
    uint64_t version = kn_load_little(header + MAGIC_BYTES, 4);
    if (version != VERSION)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s is a log of version %" PRIu64 ", and this Kiln reads version %d",
                       scanner->name, version, VERSION);
    scanner->at = HEADER_BYTES;
    return KILN_OK;
}

typedef struct frame {
    size_t message_bytes;
    size_t bytes; /* The size of the whole frame, or 0 if there is no frame. */
} frame;

static bool has_crc(const char *bytes, size_t size)
{
    return kn_load_little(bytes + size - CRC_BYTES, CRC_BYTES) == kn_crc32c(bytes, size - CRC_BYTES);
}

static frame frame_of(const char *head)
{
    if (memcmp(head, MARK, MARK_BYTES) != 0 || !has_crc(head, HEAD_BYTES))
        return (frame){0, 0};
    uint64_t message_bytes = kn_load_little(head + MARK_BYTES, 4);
    uint64_t bytes = HEAD_BYTES + message_bytes + kn_load_little(head + MARK_BYTES + 4, 4) + CRC_BYTES;
    return bytes > KN_LOG_MOST_FRAME_BYTES ? (frame){0, 0} : (frame){(size_t)message_bytes, (size_t)bytes};
}

static void skip_damage(kn_log_scanner *scanner, uint64_t bytes)
{
    if (scanner->damaged_bytes == 0)
        scanner->first_damage = scanner->at;
    scanner->damaged_bytes += bytes;
    scanner->at += bytes;
}

/* Moves to the next intact head, and gives its frame. If there is none, it stops where too few bytes are left. */
static kiln_status find_head(kn_log_scanner *scanner, frame *next)
{
    *next = (frame){0, 0};
    char window[SEARCH_BYTES];
    for (size_t most = HEAD_BYTES; !next->bytes && scanner->at + HEAD_BYTES <= scanner->size; most = sizeof window) {
        size_t size = (size_t)KN_MIN(scanner->size - scanner->at, most);
        KILN_TRY(scanner->read(scanner, scanner->at, window, size));
        size_t passed = 0;
        while (passed + HEAD_BYTES <= size && !(*next = frame_of(window + passed)).bytes)
            passed++;
        skip_damage(scanner, passed);
    }
    return KILN_OK;
}

static kiln_status read_body(kn_log_scanner *scanner, frame next, bool *is_intact)
{
    size_t size = next.bytes - HEAD_BYTES;
    scanner->body.failed = false;
    char *body = kn_bytes_reserve(&scanner->body, size);
    if (!body)
        return kn_bytes_status(&scanner->body);
    KILN_TRY(scanner->read(scanner, scanner->at + HEAD_BYTES, body, size));
    *is_intact = has_crc(body, size);
    return KILN_OK;
}

/* Moves to the next intact frame, and reads its body. Bytes may be missing from a body, so a frame's length is trusted
 * only if its body is intact too. A frame that overruns the log counts as truncated only if no intact frame follows. */
static kiln_status find_frame(kn_log_scanner *scanner, frame *next)
{
    KILN_TRY(kn_log_read_header(scanner));
    kn_log_scanner at_cut = {0};
    for (;; skip_damage(scanner, HEAD_BYTES)) {
        KILN_TRY(find_head(scanner, next));
        if (!next->bytes)
            break;
        bool is_intact = false;
        if (scanner->at + next->bytes <= scanner->size)
            KILN_TRY(read_body(scanner, *next, &is_intact));
        else if (!at_cut.read)
            at_cut = *scanner;
        if (is_intact)
            return KILN_OK;
    }
    if (at_cut.read) {
        at_cut.body = scanner->body;
        *scanner = at_cut;
    }
    return KILN_OK;
}

kiln_status kn_log_next(kn_log_scanner *scanner, kn_decoded_record *decoded, bool *found)
{
    *found = false;
    for (frame next;; skip_damage(scanner, next.bytes)) {
        KILN_TRY(find_frame(scanner, &next));
        if (!next.bytes)
            return KILN_OK;
        kn_span message = {scanner->body.data, next.message_bytes};
        kn_span scalars = {scanner->body.data + message.size, next.bytes - HEAD_BYTES - CRC_BYTES - message.size};
        kiln_status status = kn_record_decode(decoded, message, scalars);
        if (status != KILN_ERR_BAD_FORMAT) {
            *found = status == KILN_OK;
            scanner->at += *found ? next.bytes : 0;
            return status;
        }
    }
}

kiln_status kn_log_find_end(kn_log_scanner *scanner)
{
    frame next;
    do {
        KILN_TRY(find_frame(scanner, &next));
        scanner->at += next.bytes;
    } while (next.bytes);
    return KILN_OK;
}
