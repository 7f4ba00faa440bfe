#include "base/memory.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 64
};

void *kn_allocate(uint64_t count, size_t size)
{
    uint64_t bytes = kn_saturating_mul(count, size);
    void *memory = bytes <= PTRDIFF_MAX ? calloc(1, bytes ? (size_t)bytes : 1) : NULL;
    if (!memory)
        kn_set_error("out of host memory: could not get %" PRIu64 " bytes", bytes);
    return memory;
}

static bool make_room(kn_bytes *bytes, size_t extra)
{
    if (bytes->failed)
        return false;
    if (extra < bytes->capacity - bytes->size)
        return true;
    char *grown = NULL;
    size_t capacity = 0;
    if (extra < PTRDIFF_MAX / 2 - bytes->size) {
        capacity = KN_MAX(bytes->size + extra + 1, 2 * bytes->size + FIRST_CAPACITY);
        grown = realloc(bytes->data, capacity);
    }
    if (!grown) {
        bytes->failed = true;
        return false;
    }
    bytes->data = grown;
    bytes->capacity = capacity;
    return true;
}

char *kn_bytes_reserve(kn_bytes *bytes, uint64_t most)
{
    if (!make_room(bytes, (size_t)KN_MIN(most, SIZE_MAX)))
        return NULL;
    bytes->data[bytes->size] = '\0';
    return bytes->data + bytes->size;
}

void kn_bytes_append(kn_bytes *bytes, const void *data, size_t size)
{
    if (!make_room(bytes, size))
        return;
    if (size > 0)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

KN_PRINTF(2, 0) static void print_list(kn_bytes *bytes, const char *format, va_list args)
{
    va_list measured;
    va_copy(measured, args);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        bytes->failed = true;
    else if (make_room(bytes, (size_t)length))
        bytes->size += (size_t)vsnprintf(bytes->data + bytes->size, (size_t)length + 1, format, args);
}

void kn_bytes_print(kn_bytes *bytes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_list(bytes, format, args);
    va_end(args);
}

kiln_status kn_bytes_status(const kn_bytes *bytes)
{
    if (bytes->failed)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: could not grow past %zu bytes", bytes->size);
    return KILN_OK;
}

char *kn_format(const char *format, ...)
{
    kn_bytes text = {0};
    va_list args;
    va_start(args, format);
    print_list(&text, format, args);
    va_end(args);
    return kn_bytes_status(&text) == KILN_OK ? text.data : NULL;
}

kiln_status kn_copy_text(char **copy, const char *text)
{
    *copy = text ? kn_format("%s", text) : NULL;
    return *copy || !text ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

void *kn_blocks_add(kn_bytes *blocks, void *block)
{
    kn_bytes_append(blocks, &block, sizeof block);
    blocks->failed |= !block;
    if (!blocks->failed)
        return block;
    free(block);
    return NULL;
}

void kn_blocks_free(kn_bytes *blocks)
{
    void **list = (void *)blocks->data;
    for (size_t i = 0; i < blocks->size / sizeof *list; i++)
        free(list[i]);
    free(list);
}
