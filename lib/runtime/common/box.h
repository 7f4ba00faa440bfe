/* The geometry of slices of rows of bytes, with padding between them. */
#ifndef KN_RUNTIME_COMMON_BOX_H
#define KN_RUNTIME_COMMON_BOX_H

#include <stdbool.h>
#include <stdint.h>

/* No count is 0, each pitch covers what it steps over, and the span fits a ptrdiff_t. */
typedef struct kn_box {
    uint64_t row_bytes;
    uint64_t rows; /* The number in each slice. */
    uint64_t slices;
    uint64_t offset;
    uint64_t row_pitch;
    uint64_t slice_pitch;
} kn_box;

/* Returns a box that starts at 0. As in OpenCL, a pitch of 0 stands for no padding. */
kn_box kn_box_pitched(uint64_t row_bytes, uint64_t rows, uint64_t slices, uint64_t row_pitch, uint64_t slice_pitch);

/* Returns a box of the same size that starts at 0 and has no padding. */
kn_box kn_box_packed(const kn_box *box);

/* Returns the bytes from the box's first to its last, with the padding between. */
uint64_t kn_box_span(const kn_box *box);

/* Returns where a row starts. Rows are numbered through the slices. */
uint64_t kn_box_row(const kn_box *box, uint64_t row);

/* Tells whether any of `bytes` bytes from `start` lies in one of the box's rows. */
bool kn_box_touches(const kn_box *box, uint64_t start, uint64_t bytes);

/* Tells whether the boxes have a byte in common. Rows that only interleave have none. */
bool kn_boxes_overlap(const kn_box *a, const kn_box *b);

/* Copies between boxes of one size in host memory. */
void kn_box_copy(void *to, const kn_box *target, const void *from, const kn_box *source);

#endif
