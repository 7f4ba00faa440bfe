/* Host memory. A failure sets the message. Whatever is allocated here is released with free(). */
#ifndef KN_BASE_MEMORY_H
#define KN_BASE_MEMORY_H

#include "base/error.h"

#include <stdlib.h>

/* Zeroed, and never NULL for a count of zero. */
void *kn_allocate(uint64_t count, size_t size);

/* Points `pointer` at `count` zeroed elements, and yields a status. */
#define KN_NEW(pointer, count) \
    (((pointer) = kn_allocate((count), sizeof *(pointer))) ? KILN_OK : KILN_ERR_OUT_OF_MEMORY)

/* Bytes that grow at their end: text, or an array of any one type. Start from {0}, and free `data`. A NUL always
 * follows the last byte. After a failure appending does nothing, so one kn_bytes_status at the end is enough. */
typedef struct kn_bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} kn_bytes;

void kn_bytes_append(kn_bytes *bytes, const void *data, size_t size);
void kn_bytes_print(kn_bytes *bytes, const char *format, ...) KN_PRINTF(2, 3);
kiln_status kn_bytes_status(const kn_bytes *bytes);

/* For writing in place. Gives the end of the bytes, with room for `most` more; NULL after a failure. */
char *kn_bytes_reserve(kn_bytes *bytes, uint64_t most);

/* Takes in what was written there, up to `end`. */
static inline void kn_bytes_commit(kn_bytes *bytes, void *end)
{
    bytes->size = (size_t)((char *)end - bytes->data);
    bytes->data[bytes->size] = '\0';
}

/* A new string; NULL if memory ran out. */
char *kn_format(const char *format, ...) KN_PRINTF(1, 2);

#endif
