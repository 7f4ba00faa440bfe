/* Finds what a cpu-family task owns, and where its filters and its scratch area are. */
#pragma once

#include "conv/access.h"
#include "conv/layout_cpu.h"

typedef struct task_extent {
    uint part; /* which part of the pixels */
    uint group;
    uint first_channel; /* the range of the group's output channels */
    uint end_channel;
} task_extent;

/* Tasks that follow each other use the same filters. */
INLINE void find_task_extent(task_extent *own, const conv_shape *shape, uint task_panels, ulong task, uint parts)
{
    uint runs = divide_up(divide_up(shape->out_channels, PANEL), task_panels);
    uint filters = (uint)(task / parts);
    own->part = (uint)(task - (ulong)filters * parts);
    own->group = filters / runs;
    own->first_channel = filters % runs * task_panels * PANEL;
    own->end_channel = min(own->first_channel + task_panels * PANEL, shape->out_channels);
}

/* Gives the index of a group's channel among the packed ones. */
INLINE size_t packed_channel(const conv_shape *shape, size_t group, uint channel)
{
    return group * round_up(shape->out_channels, PANEL) + channel;
}

INLINE global float *own_scratch(global float *workspace, const conv_tasks *tasks)
{
    return workspace + CONV_LINE + get_global_id(0) * tasks->scratch_floats;
}
