#include "runtime/common/box.h"

#include "base/arith.h"

#include <string.h>

kn_box kn_box_pitched(uint64_t row_bytes, uint64_t rows, uint64_t slices, uint64_t row_pitch, uint64_t slice_pitch)
{
    kn_box box = {.row_bytes = row_bytes, .rows = rows, .slices = slices};
    box.row_pitch = row_pitch ? row_pitch : row_bytes;
    box.slice_pitch = slice_pitch ? slice_pitch : rows * box.row_pitch;
    return box;
}

kn_box kn_box_packed(const kn_box *box)
{
    return kn_box_pitched(box->row_bytes, box->rows, box->slices, 0, 0);
}

uint64_t kn_box_span(const kn_box *box)
{
    return (box->slices - 1) * box->slice_pitch + (box->rows - 1) * box->row_pitch + box->row_bytes;
}

uint64_t kn_box_row(const kn_box *box, uint64_t row)
{
    return box->offset + row / box->rows * box->slice_pitch + row % box->rows * box->row_pitch;
}

/* Returns the number of the first row that ends after `position`, which is past the last row if there is none. */
static uint64_t first_row_after(const kn_box *box, uint64_t position)
{
    if (position < box->offset + box->row_bytes)
        return 0;
    uint64_t past_first = position - box->offset - box->row_bytes;
    uint64_t ended_in_slice = KN_MIN(past_first % box->slice_pitch / box->row_pitch + 1, box->rows);
    return past_first / box->slice_pitch * box->rows + ended_in_slice;
}

bool kn_box_touches(const kn_box *box, uint64_t start, uint64_t bytes)
{
    uint64_t row = first_row_after(box, start);
    return row < box->rows * box->slices && KN_MAX(kn_box_row(box, row), start) - start < bytes;
}

bool kn_boxes_overlap(const kn_box *a, const kn_box *b)
{
    uint64_t end = KN_MIN(first_row_after(a, b->offset + kn_box_span(b)) + 1, a->rows * a->slices);
    for (uint64_t row = first_row_after(a, b->offset); row < end; row++)
        if (kn_box_touches(b, kn_box_row(a, row), a->row_bytes))
            return true;
    return false;
}

void kn_box_copy(void *to, const kn_box *target, const void *from, const kn_box *source)
{
    for (uint64_t row = 0; row < source->rows * source->slices; row++)
        memcpy((char *)to + kn_box_row(target, row), (const char *)from + kn_box_row(source, row),
               (size_t)source->row_bytes);
}
