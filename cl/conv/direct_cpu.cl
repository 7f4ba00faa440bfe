/* The cpu family's direct convolution. A patch is the inputs under one output pixel's taps. A task reads its patches in
 * place where they are f32, clear of the padding, and have their channels side by side. Otherwise it reads a copy of
 * that kind in its scratch area. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/task_queue.h"
#include "matmul/layout.h"
#include "conv/layout.h"
#include "common/vector.h"
#include "conv/access.h"
#include "conv/layout_cpu.h"
#include "conv/pixels_cpu.h"
#include "conv/depthwise_cpu.cl"
#include "conv/pack.cl"
#include "conv/product_cpu.h"
#include "conv/tasks_cpu.h"

#define STAGED_PIXELS 64 /* the pixels that are transposed at a time */

typedef struct rectangle {
    uint image;
    uint first_y;
    uint first_x;
    uint height;
    uint width;
} rectangle;

typedef struct source {
    const global float *first; /* the first patch */
    long row_step;             /* the stride from one output's patch to the next */
    long column_step;
    patch layout;
} source;

INLINE bool is_clear_of_padding(const conv_axis *axis, uint first, uint count)
{
    return first_input(axis, first) >= 0 &&
           first_input(axis, first + count - 1) + (axis->taps - 1) * axis->dilation < axis->in;
}

INLINE bool can_read_in_place(const conv_shape *shape, const rectangle *area)
{
    return !shape->is_half && shape->in.channel == 1 && shape->in.column * shape->x.stride % 1024 != 0 &&
           is_clear_of_padding(&shape->y, area->first_y, area->height) &&
           is_clear_of_padding(&shape->x, area->first_x, area->width);
}

/* Copies a run that lies in the input just as it will in the scratch area. */
INLINE void copy_line(global float *to, const global float *in, const conv_shape *shape, const run *from)
{
    uint2 inside = inside_part(shape, from);
    long at = element_at(&shape->in, from->image, from->channel, from->row, from->column);
    long begin = (long)inside.x * from->channels;
    long end = (long)inside.y * from->channels;
    PLAIN_LOOP
    for (long i = 0; i < begin; i += VEC)
        storev((floatv)0.0f, to + i);
    PLAIN_LOOP
    for (long i = begin; i < end; i += VEC)
        storev(load_input(in, shape, at + i, 1, 0, (int)min(end - i, (long)VEC)), to + i);
    PLAIN_LOOP
    for (long i = end; i < (long)from->count * from->channels; i += VEC)
        storev((floatv)0.0f, to + i);
}

/* Copies one vector of channels of a run, whatever the input's strides. */
INLINE void transpose_line(global float *to, const global float *in, const conv_shape *shape, const run *line)
{
    run part = *line;
    for (uint first = 0; first < line->count; first += STAGED_PIXELS) {
        floatv pixels[STAGED_PIXELS + SPARE_PIXELS];
        part.column = line->column + (long)first * line->step;
        part.count = min(line->count - first, (uint)STAGED_PIXELS);
        read_pixels(pixels, in, shape, &part);
        PLAIN_LOOP
        for (uint i = 0; i < part.count; i++)
            storev(pixels[i], to + (size_t)(first + i) * CONV_PITCH(shape->in_channels));
    }
}

/* Copies a task's input to its scratch area. It stores whole vectors, in an order that overwrites what they spill, and
 * up to VEC floats spill past the end. */
OUT_OF_LINE void stage_window(global float *scratch, const global float *in, const conv_shape *shape,
                              const conv_direct_plan *plan, const rectangle *area, uint group)
{
    uint pitch = CONV_PITCH(shape->in_channels);
    bool copies =
        shape->in.channel == 1 && plan->x.source_step * shape->in.column == pitch && pitch == shape->in_channels;
    uint rows = plan->y.length - (plan->y.outputs - area->height) * plan->y.output_step;
    run line = {.image = area->image,
                .step = plan->x.source_step,
                .count = plan->x.length - (plan->x.outputs - area->width) * plan->x.output_step};
    for (int c = copies ? 0 : (shape->in_channels - 1) / VEC * VEC; c >= 0; c -= VEC)
        for (uint down = 0; down < plan->y.pieces; down++)
            for (uint row = 0; row < rows; row++)
                for (uint across = 0; across < plan->x.pieces; across++) {
                    line.channel = group * shape->in_channels + c;
                    line.channels = shape->in_channels - c;
                    line.row =
                        first_input(&shape->y, area->first_y) + down * shape->y.dilation + row * plan->y.source_step;
                    line.column = first_input(&shape->x, area->first_x) + across * shape->x.dilation;
                    size_t piece = ((size_t)down * plan->y.length + row) * plan->x.pieces + across;
                    global float *to = scratch + piece * plan->x.length * pitch + c;
                    if (copies)
                        copy_line(to, in, shape, &line);
                    else
                        transpose_line(to, in, shape, &line);
                }
}

INLINE void find_source(source *from, global float *scratch, const global float *in, const conv_shape *shape,
                        const conv_direct_plan *plan, const rectangle *area, uint group)
{
    from->layout.rows = shape->y.taps;
    from->layout.columns = shape->x.taps;
    from->layout.length = shape->in_channels;
    if (can_read_in_place(shape, area)) {
        from->first = in + element_at(&shape->in, area->image, group * shape->in_channels,
                                      first_input(&shape->y, area->first_y), first_input(&shape->x, area->first_x));
        from->row_step = shape->y.stride * shape->in.row;
        from->column_step = shape->x.stride * shape->in.column;
        from->layout.row_step = shape->y.dilation * shape->in.row;
        from->layout.column_step = shape->x.dilation * shape->in.column;
    } else {
        long pitch = CONV_PITCH(shape->in_channels);
        long row_pitch = pitch * plan->x.pieces * plan->x.length;
        stage_window(scratch, in, shape, plan, area, group);
        from->first = scratch;
        from->row_step = plan->y.output_step * row_pitch;
        from->column_step = plan->x.output_step * pitch;
        from->layout.row_step = plan->y.tap_step * row_pitch;
        from->layout.column_step = plan->x.tap_step * pitch;
    }
    if (from->layout.column_step == from->layout.length) {
        from->layout.length *= from->layout.columns;
        from->layout.columns = 1;
    }
}

/* A short last tile repeats its last pixel. */
INLINE void multiply_area(global float *to, long row_step, long column_step, const source *from, const rectangle *area,
                          const global float *panel, const global float *bias, bool relu)
{
    uint y = 0;
    uint x = 0;
    uint left = area->height * area->width;
    while (left > 0) {
        patches each;
        PLAIN_LOOP
        for (int r = 0; r < TILE_ROWS; r++) {
            each.from[r] = from->first + y * from->row_step + x * from->column_step;
            each.to[r] = to + y * row_step + x * column_step;
            prefetch_to_l2(each.to[r]);
            prefetch_to_l2(each.to[r] + VEC);
            left -= left > 0;
            if (left > 0 && ++x == area->width) {
                x = 0;
                y++;
            }
        }
        multiply_patches(&each, &from->layout, panel, bias, relu);
    }
}

/* Writes the output from a panel's sums in the scratch area. */
INLINE void write_area(global float *out, long at, const conv_shape *shape, const global float *sums,
                       const rectangle *area, uint channels)
{
    bool joined = shape->out.row == area->width * shape->out.column;
    uint length = joined ? area->height * area->width : area->width;
    for (uint c = 0; c < min(channels, (uint)PANEL); c += VEC)
        for (uint y = 0; y < (joined ? 1 : area->height); y++)
            for (uint x = 0; x < length; x += STAGED_PIXELS) {
                floatv pixels[STAGED_PIXELS];
                uint count = min(length - x, (uint)STAGED_PIXELS);
                PLAIN_LOOP
                for (uint i = 0; i < count; i++)
                    pixels[i] = loadv(sums + (y * length + x + i) * PANEL + c);
                write_pixels(out, shape, at + c * shape->out.channel + y * shape->out.row + x * shape->out.column,
                             pixels, count, channels - c);
            }
}

/* A work-group is one work-item, which claims tasks until none is left. A task owns a rectangle of one image's output,
 * in a run of one group's panels. The tensors may have any strides. */
GROUP_KERNEL void conv_direct(global float *out, const global float *in, const global float *filters,
                              const global float *bias, conv_shape shape, global float *workspace, conv_tasks tasks,
                              conv_direct_plan plan)
{
    global float *scratch = own_scratch(workspace, &tasks);
    uint down = divide_up(shape.y.out, plan.y.outputs);
    uint across = divide_up(shape.x.out, plan.x.outputs);
    uint depth = shape.y.taps * shape.x.taps * shape.in_channels;
    for (uint task; claim_task(&task, (global uint *)workspace, tasks.count);) {
        task_extent own;
        find_task_extent(&own, &shape, tasks.panels, tasks.first + task, shape.images * down * across);
        rectangle area = {own.part / across / down, own.part / across % down * plan.y.outputs,
                          own.part % across * plan.x.outputs, 0, 0};
        area.height = min(plan.y.outputs, shape.y.out - area.first_y);
        area.width = min(plan.x.outputs, shape.x.out - area.first_x);
        source from;
        find_source(&from, scratch, in, &shape, &plan, &area, own.group);
        for (uint channel = own.first_channel; channel < own.end_channel; channel += PANEL) {
            size_t packed = packed_channel(&shape, own.group, channel);
            long at = element_at(&shape.out, area.image, own.group * shape.out_channels + channel, area.first_y,
                                 area.first_x);
            bool in_place = !shape.is_half && shape.out.channel == 1 && channel + PANEL <= shape.out_channels;
            multiply_area(in_place ? out + at : scratch + plan.sums, in_place ? shape.out.row : area.width * PANEL,
                          in_place ? shape.out.column : PANEL, &from, &area, filters + packed * depth, bias + packed,
                          shape.relu);
            if (!in_place)
                write_area(out, at, &shape, scratch + plan.sums, &area, shape.out_channels - channel);
        }
    }
}
