#include "input.h"

#include "base/arith.h"
#include "base/file.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* This asks zlib for gzip's header and checksum. */
    GZIP_MOST_GIB = 4,                 /* A few megabytes can unpack to more than any memory. */
    PIECE_BYTES = 1 << 16
};

static bool has_gzip_magic(const Bytef *at, const Bytef *end)
{
    return end - at >= 2 && at[0] == 0x1F && at[1] == 0x8B;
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
        if ((uint64_t)contents->size > (uint64_t)GZIP_MOST_GIB << 30)
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s unpacks to more than %d GiB, the limit for gzip; unpack it first",
                           name, GZIP_MOST_GIB);
    }
    return KILN_OK;
}

static kiln_status unpack_members(kn_bytes *contents, z_stream *stream, const Bytef *end, const char *name)
{
    while (has_gzip_magic(stream->next_in, end))
        KILN_TRY(unpack_member(contents, stream, end, name));
    /* Archivers pad with zeros. Anything else may be a member that has lost its start. */
    for (const Bytef *at = stream->next_in; at < end; at++)
        if (*at != 0)
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s has damaged gzip data: other bytes follow the last member", name);
    return KILN_OK;
}

static kiln_status gunzip(kn_bytes *contents, const kn_bytes *file, const char *name)
{
    z_stream stream = {.next_in = (const Bytef *)file->data};
    KILN_TRY(status_of(inflateInit2(&stream, GZIP_WINDOW_BITS), &stream, name));
    kiln_status status = unpack_members(contents, &stream, (const Bytef *)file->data + file->size, name);
    inflateEnd(&stream);
    return status;
}

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *cli_input_path(const char *path)
{
    return is_standard_input(path) ? "/dev/stdin" : path;
}

const char *cli_input_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

kiln_status cli_output_name(char **name, const char *input_path, const char *suffix)
{
    *name = kn_format("%s%s", kn_path_name(cli_input_path(input_path)), suffix);
    return *name ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

kiln_status cli_input_load(kn_bytes *contents, const char *path)
{
    static bool has_read_standard_input; /* A second reader would find it empty, and blame the file. */
    *contents = (kn_bytes){0};
    if (is_standard_input(path) && has_read_standard_input)
        return KN_INVALID("only one input can be -, for standard input");
    has_read_standard_input |= is_standard_input(path);
    KILN_TRY(kn_load_file(contents, cli_input_path(path)));
    if (!has_gzip_magic((const Bytef *)contents->data, (const Bytef *)contents->data + contents->size))
        return KILN_OK;
    kn_bytes packed = *contents;
    *contents = (kn_bytes){0};
    kiln_status status = gunzip(contents, &packed, cli_input_name(path));
    free(packed.data);
    return status;
}
