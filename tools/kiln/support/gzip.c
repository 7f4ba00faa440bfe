#include "gzip.h"

#include "base/arith.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* zlib's way to ask for gzip's header and checksum */
    PIECE_BYTES = 1 << 16
};

static bool has_mark(const Bytef *at, const Bytef *end)
{
    return end - at >= 2 && at[0] == 0x1F && at[1] == 0x8B;
}

bool cli_is_gzip(const kn_bytes *file)
{
    return has_mark((const Bytef *)file->data, (const Bytef *)file->data + file->size);
}

static kiln_status status_of(int result, const z_stream *stream, const char *name)
{
    if (result == Z_OK || result == Z_STREAM_END)
        return KILN_OK;
    if (result == Z_MEM_ERROR)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot unpack %s", name);
    if (result == Z_BUF_ERROR)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is cut short: it ends within its gzip data", name);
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s has damaged gzip data: %s", name,
                   stream->msg ? stream->msg : zError(result));
}

static kiln_status unpack_member(kn_bytes *contents, z_stream *stream, const Bytef *end, const char *name)
{
    Bytef piece[PIECE_BYTES];
    for (int result = inflateReset(stream); result != Z_STREAM_END;) {
        stream->avail_in = (uInt)KN_MIN(end - stream->next_in, INT32_MAX);
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        result = inflate(stream, Z_NO_FLUSH);
        stream->next_out = NULL;
        KILN_TRY(status_of(result, stream, name));
        kn_bytes_append(contents, piece, sizeof piece - stream->avail_out);
        KILN_TRY(kn_bytes_status(contents));
        if ((uint64_t)contents->size > (uint64_t)CLI_GZIP_MOST_GIB << 30)
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s unpacks to more than %d GiB, the limit for gzip; unpack it first",
                           name, CLI_GZIP_MOST_GIB);
    }
    return KILN_OK;
}

static kiln_status unpack_members(kn_bytes *contents, z_stream *stream, const Bytef *end, const char *name)
{
    while (has_mark(stream->next_in, end))
        KILN_TRY(unpack_member(contents, stream, end, name));
    /* Archivers pad with zeros. Anything else may be a member that has lost its start. */
    for (const Bytef *at = stream->next_in; at < end; at++)
        if (*at != 0)
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s has damaged gzip data: other bytes follow the last member", name);
    return KILN_OK;
}

kiln_status cli_gunzip(kn_bytes *contents, const kn_bytes *file, const char *name)
{
    z_stream stream = {.next_in = (const Bytef *)file->data};
    KILN_TRY(status_of(inflateInit2(&stream, GZIP_WINDOW_BITS), &stream, name));
    kiln_status status = unpack_members(contents, &stream, (const Bytef *)file->data + file->size, name);
    inflateEnd(&stream);
    return status;
}
