/* The gpu family's two Winograd passes, before and after a batch of matrix products. The workspace has its channels
 * last, so for a planar tensor a work-group is a square of tiles by channels, and uses whole cache lines of both. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "conv/layout.h"
#include "conv/access.h"
#include "conv/access_gpu.h"
#include "conv/winograd.cl"

typedef struct item_mapping {
    uint group;
    uint channel;      /* the channel within the group */
    coordinate corner; /* the first of the tile's outputs */
    size_t at;         /* the offset of the first point, in the workspace's inputs or sums */
    /* The stride from one point to the next. Mesa's compiler for Mali crashes if 36 accesses each add it to the last
     * one's offset, so it is multiplied. */
    uint step;
} item_mapping;

/* Each group has `channels` to work on, in rows of `pitch`. Returns false for an item past the last. */
INLINE bool map_item(item_mapping *found, const conv_shape *shape, const conv_tiles *tiles, uint channels, uint pitch)
{
    uint runs = (uint)get_global_id(0) / tiles->run;
    uint tile = runs % tiles->count;
    uint channel = runs / tiles->count * tiles->run + (uint)get_global_id(0) % tiles->run;
    found->group = channel / channels;
    found->channel = channel % channels;
    find_coordinate(&found->corner, tiles->first + tile, divide_up(shape->y.out, WINOGRAD_TILE),
                    divide_up(shape->x.out, WINOGRAD_TILE));
    found->corner.y *= WINOGRAD_TILE;
    found->corner.x *= WINOGRAD_TILE;
    found->step = tiles->count * pitch;
    found->at = (size_t)found->group * WINOGRAD_POINTS * found->step + (size_t)tile * pitch + found->channel;
    return found->group < shape->groups;
}

/* Transforms an input of any strides into the rows of conv_tiles. A work-item owns one channel of one tile, and a
 * work-group runs of `tiles.run` channels in consecutive tiles. */
GROUP_KERNEL void conv_transform_inputs(global float *workspace, const global float *in, conv_shape shape,
                                        conv_tiles tiles)
{
    item_mapping own;
    if (!map_item(&own, &shape, &tiles, tiles.depth, tiles.depth))
        return;
    int y = first_input(&shape.y, own.corner.y);
    int x = first_input(&shape.x, own.corner.x);
    long first = element_at(&shape.in, own.corner.image, own.group * shape.in_channels + own.channel, y, x);
    float points[WINOGRAD_POINTS];
    UNROLL_ON_GPU
    for (uint row = 0; row < WINOGRAD_SIDE; row++, first += shape.in.row) {
        uint inside = own.channel < shape.in_channels ? inside_mask(&shape, y + row, x, 0, 1, WINOGRAD_SIDE) : 0;
        load_spaced(points + row * WINOGRAD_SIDE, in, first, shape.in.column, inside, WINOGRAD_SIDE, shape.is_half);
    }
    UNROLL_ON_GPU
    for (uint column = 0; column < WINOGRAD_SIDE; column++)
        transform_input(points + column, WINOGRAD_SIDE);
    UNROLL_ON_GPU
    for (uint row = 0; row < WINOGRAD_SIDE; row++)
        transform_input(points + row * WINOGRAD_SIDE, 1);
    EACH_POINT(point)
    workspace[own.at + point * own.step] = points[point];
}

/* Transforms the sums of conv_tiles back, adds the bias, and stores with any strides. The work is shared out as in
 * conv_transform_inputs. */
GROUP_KERNEL void conv_transform_sums(global float *out, const global float *workspace, const global float *bias,
                                      conv_shape shape, conv_tiles tiles)
{
    item_mapping own;
    if (!map_item(&own, &shape, &tiles, shape.out_channels, tiles.pitch))
        return;
    float points[WINOGRAD_POINTS];
    EACH_POINT(point)
    points[point] = workspace[tiles.sums + own.at + point * own.step];
    UNROLL_ON_GPU
    for (uint column = 0; column < WINOGRAD_SIDE; column++)
        transform_output(points + column, WINOGRAD_SIDE);
    float own_bias = bias[own.group * round_up(shape.out_channels, PANEL) + own.channel];
    long at = element_at(&shape.out, own.corner.image, own.group * shape.out_channels + own.channel, own.corner.y,
                         own.corner.x);
    UNROLL_ON_GPU
    for (uint row = 0; row < WINOGRAD_TILE; row++, at += shape.out.row) {
        float *sums = points + row * WINOGRAD_SIDE;
        transform_output(sums, 1);
        if (own.corner.y + row < shape.y.out)
            store_quad(activated_quad((float4)(sums[0], sums[1], sums[2], sums[3]) + own_bias, &shape), out, at,
                       shape.out.column, shape.x.out - own.corner.x, shape.is_half);
    }
}
