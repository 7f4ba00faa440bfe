/* The functions that depend on how the host device runs a group: on one thread, with the work-items in the order of
 * their ids from one barrier to the next. */
#pragma once

#include "host/item.h"

#define PER_AXIS(name, value, beyond)          \
    BUILTIN size_t name(uint axis)             \
    {                                          \
        const host_item *item = __kiln_item(); \
        const host_group *group = item->group; \
        return axis < 3 ? value : beyond;      \
    }
PER_AXIS(get_global_id, group->offset[axis] + group->group_id[axis] * group->local_size[axis] + item->local_id[axis], 0)
PER_AXIS(get_local_id, item->local_id[axis], 0)
PER_AXIS(get_group_id, group->group_id[axis], 0)
PER_AXIS(get_global_offset, group->offset[axis], 0)
PER_AXIS(get_global_size, group->global_size[axis], 1)
PER_AXIS(get_local_size, group->local_size[axis], 1)
PER_AXIS(get_num_groups, group->group_count[axis], 1)

BUILTIN uint get_work_dim(void)
{
    return __kiln_item()->group->axes;
}

BUILTIN void barrier(cl_mem_fence_flags memory)
{
    __kiln_barrier();
}

/* Only global memory is seen by other threads. */
#define FENCE(name, order)                       \
    BUILTIN void name(cl_mem_fence_flags memory) \
    {                                            \
        if (memory & CLK_GLOBAL_MEM_FENCE)       \
            __atomic_thread_fence(order);        \
    }
FENCE(mem_fence, __ATOMIC_ACQ_REL)
FENCE(read_mem_fence, __ATOMIC_ACQUIRE)
FENCE(write_mem_fence, __ATOMIC_RELEASE)

INLINE bool is_first_item(void)
{
    const host_item *item = __kiln_item();
    return (item->local_id[0] | item->local_id[1] | item->local_id[2]) == 0;
}

/* The first work-item makes the whole copy at once. A vector of three is copied as one of four. */
#define COPY(T, name, to_space, from_space, to_index, from_index, ...)                        \
    BUILTIN event_t name(to_space T *to, const from_space T *from, size_t count, __VA_ARGS__) \
    {                                                                                         \
        if (is_first_item())                                                                  \
            for (size_t i = 0; i < count; i++)                                                \
                __builtin_memcpy(to + to_index, from + from_index, sizeof(T));                \
        return event;                                                                         \
    }
#define DENSE_COPIES(T, I, U, n, name, ...)              \
    COPY(T##n, name, local, global, i, i, event_t event) \
    COPY(T##n, name, global, local, i, i, event_t event)
#define STRIDED_COPIES(T, I, U, n, name, ...)                                      \
    COPY(T##n, name, local, global, i, (i * stride), size_t stride, event_t event) \
    COPY(T##n, name, global, local, (i * stride), i, size_t stride, event_t event)
DEFINE(async_work_group_copy, NUMBERS, DENSE_COPIES, )
DEFINE(async_work_group_strided_copy, NUMBERS, STRIDED_COPIES, )

/* Without a barrier, the first work-item could start its next copy before the others had read this one. */
BUILTIN void wait_group_events(int count, event_t *events)
{
    __kiln_barrier();
}

/* With -fdeclare-opencl-builtins, clang gives the events the generic address space, which OpenCL C 1.2 cannot spell. */
__attribute__((always_inline)) void _Z17wait_group_eventsiPU9CLgeneric9ocl_event(int count, event_t *events)
{
    __kiln_barrier();
}

/* The processor's own prefetcher follows on from the first line. */
#define PREFETCH(T, I, U, n, name, ...)                      \
    BUILTIN void name(const global T##n *from, size_t count) \
    {                                                        \
        __builtin_prefetch((const char *)(size_t)from);      \
    }
DEFINE(prefetch, NUMBERS, PREFETCH, )
