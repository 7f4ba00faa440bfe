/* Host memory. A failure sets the message. Whatever is allocated here is released with free(). */
#ifndef KN_BASE_MEMORY_H
#define KN_BASE_MEMORY_H

#include "base/error.h"

#include <stdlib.h>

/* Returns zeroed memory, even for a count of zero, or NULL if memory runs out. */
void *kn_allocate(uint64_t count, size_t size);

/* Points `pointer` at `count` zeroed elements, and yields a status. */
#define KN_NEW(pointer, count) \
    (((pointer) = kn_allocate((count), sizeof *(pointer))) ? KILN_OK : KILN_ERR_OUT_OF_MEMORY)

/* For the owner of memory that a public struct shows as constant. */
static inline void *kn_drop_const(const void *pointer)
{
    const union {
        const void *given;
        void *writable;
    } both = {pointer};
    return both.writable;
}

/* A growable array, of text or of any one type. Start from {0}, and free `data`. A NUL always follows the last byte.
 * After a failure appending does nothing, so one kn_bytes_status at the end is enough. */
typedef struct kn_bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} kn_bytes;

void kn_bytes_append(kn_bytes *bytes, const void *data, size_t size);
void kn_bytes_print(kn_bytes *bytes, const char *format, ...) KN_PRINTF(2, 3);
kiln_status kn_bytes_status(const kn_bytes *bytes);

/* Makes room to write `most` more bytes in place, and returns where they go, or NULL after a failure. */
char *kn_bytes_reserve(kn_bytes *bytes, uint64_t most);

/* Adds the bytes that were written after kn_bytes_reserve, up to `end`. */
static inline void kn_bytes_commit(kn_bytes *bytes, void *end)
{
    bytes->size = (size_t)((char *)end - bytes->data);
    bytes->data[bytes->size] = '\0';
}

/* Formats a new string, or returns NULL if memory runs out. */
char *kn_format(const char *format, ...) KN_PRINTF(1, 2);

/* Points `copy` at a copy of the text. A NULL text gives NULL, and so does a failure. */
kiln_status kn_copy_text(char **copy, const char *text);

/* These manage an array of allocations that are freed together. The first adds a block and returns it. If the block is
 * NULL or memory has run out, it frees the block, marks the array as failed, and returns NULL. */
void *kn_blocks_add(kn_bytes *blocks, void *block);
void kn_blocks_free(kn_bytes *blocks);

#endif
