/* Moving rows with padding between them to, from and between buffers. A pitch is the number of bytes from the start of
 * one row, or slice, to the start of the next. Any count may be zero. */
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

/* How slices of rows lie in a buffer or in host memory. Unless it is KILN_PITCH_TIGHT, row_pitch must cover a row, and
 * slice_pitch must be a multiple of the row pitch that covers a slice's rows. A single slice ignores slice_pitch. The
 * last row needs no padding after it. */
typedef struct kiln_box_layout {
    uint64_t offset; /* Where the first row starts, in bytes from the start of the buffer or from the host pointer. */
    uint64_t row_pitch;
    uint64_t slice_pitch;
} kiln_box_layout;

/* A box is a 3-D rectangle of bytes, as it lies at both ends of a transfer or a copy. A 2-D one has one slice. */
typedef struct kiln_box {
    uint64_t row_bytes;
    uint64_t rows; /* The number in each slice. */
    uint64_t slices;
    kiln_box_layout to;
    kiln_box_layout from;
} kiln_box;

/* Describes a box with no offset and no padding at either end. Change the fields that differ. */
KILN_INLINE kiln_box kiln_box_packed(uint64_t row_bytes, uint64_t rows, uint64_t slices)
{
    kiln_box box = {
        row_bytes, rows, slices, {0, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT}, {0, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT}};
    return box;
}

/* Both wait for the queue's earlier work, and return once the host memory is free to use. Padding is left untouched. */
KILN_API kiln_status kiln_write_box(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_box box);
KILN_API kiln_status kiln_read_box(kiln_queue *queue, void *to, kiln_buffer *from, kiln_box box);

/* Both return without waiting for the device. Leave the box's rows in host memory alone until a later fence on the
 * queue has passed, or a later wait has returned. */
KILN_API kiln_status kiln_write_box_async(kiln_queue *queue, kiln_buffer *to, const void *from, kiln_box box);
KILN_API kiln_status kiln_read_box_async(kiln_queue *queue, void *to, kiln_buffer *from, kiln_box box);

/* Queues a copy. The two ends may lie in one buffer, and their rows may interleave, but they must not have a byte in
 * common. */
KILN_API kiln_status kiln_copy_box(kiln_queue *queue, kiln_buffer *to, kiln_buffer *from, kiln_box box);

#ifdef __cplusplus
}
#endif

#endif
