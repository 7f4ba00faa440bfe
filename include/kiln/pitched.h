/* Moving rows with padding between them to and from buffers. A pitch is the number of bytes from the start of one row
 * to the start of the next. */
#ifndef KILN_PITCHED_H
#define KILN_PITCHED_H

#include <kiln/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This pitch means that the rows have no padding. */
#define KILN_PITCH_TIGHT UINT64_MAX

/* A rectangle of bytes, as it lies in a buffer and on the host. Each pitch is at least row_bytes. The last row needs no
 * padding after it, on either side. */
typedef struct kiln_rows {
    uint64_t row_bytes;
    uint64_t count;
    uint64_t buffer_offset; /* Where the first row starts in the buffer. */
    uint64_t buffer_pitch;
    uint64_t host_pitch;
} kiln_rows;

/* Describes rows that have this pitch on the host, and are packed from the start of the buffer. */
KILN_INLINE kiln_rows kiln_rows_packed(uint64_t row_bytes, uint64_t count, uint64_t host_pitch)
{
    kiln_rows rows = {row_bytes, count, 0, KILN_PITCH_TIGHT, host_pitch};
    return rows;
}

/* Both wait for the queue's earlier work, and return once the host memory is free to use. The host pointer addresses
 * the first row. Padding is left untouched on both sides. */
KILN_API kiln_status kiln_write_2d(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_rows rows);
KILN_API kiln_status kiln_read_2d(kiln_queue *queue, void *to, kiln_buffer *from, kiln_rows rows);

#ifdef __cplusplus
}
#endif

#endif
