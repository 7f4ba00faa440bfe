/* Preloaded into a process, this kills it halfway through writing a cache entry; or with WRITER_DISK_FULL set, fails
 * the write there. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

ssize_t write_half(int file, const void *bytes, size_t size) __asm__("write");

ssize_t write_half(int file, const void *bytes, size_t size)
{
    bool is_entry = size > 8 && memcmp(bytes, "KILNPROG", 8) == 0;
    struct iovec part = {.iov_len = is_entry ? size / 2 : size};
    memcpy(&part.iov_base, &bytes, sizeof bytes);
    ssize_t written = writev(file, &part, 1);
    if (!is_entry)
        return written;
    if (!getenv("WRITER_DISK_FULL"))
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
