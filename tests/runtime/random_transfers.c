#include "runtime/random_transfers.h"

#include "support/variants.h"

static const size_t turning_points[] = {300, KN_DIRECT_BYTES, KN_PIECE_BYTES, KN_BACKGROUND_BYTES, MOST_BYTES};

rng dice;

size_t up_to(size_t most)
{
    return (size_t)rng_between(&dice, 0, (int64_t)most);
}

size_t pick_size(size_t most)
{
    size_t near = turning_points[up_to(KN_COUNT_OF(turning_points) - 1)];
    size_t size = up_to(1) ? near - 1 + up_to(2) : near - near / 4 + up_to(near / 2);
    return KN_MIN(size, most);
}

size_t row_at(kiln_box_layout layout, uint64_t row, uint64_t slice)
{
    return (size_t)(layout.offset + row * layout.row_pitch + slice * layout.slice_pitch);
}

size_t end_of(const kiln_box *box, kiln_box_layout layout)
{
    return row_at(layout, box->rows - 1, box->slices - 1) + (size_t)box->row_bytes;
}

kiln_box reversed(kiln_box box)
{
    return (kiln_box){box.row_bytes, box.rows, box.slices, .to = box.from, .from = box.to};
}

void copy_plainly(unsigned char *to, const unsigned char *from, kiln_box box)
{
    for (uint64_t slice = 0; slice < box.slices; slice++)
        for (uint64_t row = 0; row < box.rows; row++)
            memcpy(to + row_at(box.to, row, slice), from + row_at(box.from, row, slice), (size_t)box.row_bytes);
}

static kiln_box_layout pad(const kiln_box *box)
{
    uint64_t row_pitch = box->row_bytes + up_to(1) * up_to(9);
    return (kiln_box_layout){0, row_pitch, row_pitch * (box->rows + (box->rows > 3 ? up_to(2) : 0))};
}

/* Half of them start at 0, since a driver tells mappings apart by their address alone. */
transfer range_of(const memory *on, size_t bytes)
{
    return (transfer){on, {bytes, 1, 1, .from = {up_to(1) * up_to(on->bytes - bytes), 0, 0}}, .is_range = true};
}

transfer box_of(const memory *on)
{
    static const uint64_t counts[] = {1, 2, 3, 61, 1021};
    transfer made = {.on = on};
    kiln_box *box = &made.box;
    do {
        *box = (kiln_box){.rows = counts[up_to(4)], .slices = counts[up_to(2)]};
        box->row_bytes = kn_divide_up(1 + pick_size(made.on->bytes) * (6 + up_to(2)) / 8, box->rows * box->slices);
        box->from = pad(box);
    } while (end_of(box, box->from) > made.on->bytes);
    box->from.offset = up_to(made.on->bytes - end_of(box, box->from));
    box->to = pad(box);
    box->to.offset = up_to(99);
    return made;
}

transfer region_of(const memory *on)
{
    transfer made = {.on = on};
    const kiln_image_info *info = kiln_image_describe(made.on->image);
    uint64_t pixel = kiln_pixel_size(info->format);
    uint64_t left = pick_size(made.on->bytes) / pixel;
    uint64_t *extent = made.region.extent;
    for (int axis = 0; axis < 3; left /= extent[axis++]) {
        uint64_t most = info->extent[axis] - up_to((size_t)info->extent[axis] / 8);
        extent[axis] = KN_MAX(KN_MIN(left, most), 1);
        made.region.origin[axis] = up_to((size_t)(info->extent[axis] - extent[axis]));
    }
    const uint64_t *origin = made.region.origin;
    const kiln_box_layout whole = {pixel * origin[0], pixel * info->extent[0],
                                   pixel * info->extent[0] * info->extent[1]};
    made.box = (kiln_box){pixel * extent[0], extent[1], extent[2], .from = whole};
    made.box.from.offset = row_at(whole, origin[1], origin[2]);
    made.box.to = pad(&made.box);
    return made;
}

kiln_status read_into(unsigned char *host, const transfer *asked, bool blocks)
{
    const kiln_box *box = &asked->box;
    if (asked->on->image)
        return (blocks ? kiln_image_read : kiln_image_read_async)(queue, host, asked->on->image, &asked->region,
                                                                  box->to.row_pitch, box->to.slice_pitch);
    if (asked->is_range)
        return (blocks ? kiln_read : kiln_read_async)(queue, host, asked->on->buffer, box->from.offset, box->row_bytes);
    return (blocks ? kiln_read_box : kiln_read_box_async)(queue, host, asked->on->buffer, *box);
}

kiln_status write_from(const unsigned char *host, const transfer *asked, bool blocks)
{
    const kiln_box *box = &asked->box;
    if (asked->on->image)
        return (blocks ? kiln_image_write : kiln_image_write_async)(queue, asked->on->image, &asked->region, host,
                                                                    box->to.row_pitch, box->to.slice_pitch);
    if (asked->is_range)
        return (blocks ? kiln_write : kiln_write_async)(queue, asked->on->buffer, box->from.offset, host,
                                                        box->row_bytes);
    return (blocks ? kiln_write_box : kiln_write_box_async)(queue, asked->on->buffer, host, reversed(*box));
}
