#include "vendors.h"

#include "fake_driver.h"
#include "notes.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    INTEL_GPU_HANG = -777
};

static const vendor vendors[] = {
    {"", NULL, "Fake", 0, CL_BUILD_PROGRAM_FAILURE, .enqueue_error = CL_INVALID_COMMAND_QUEUE,
     .blocking_error = CL_INVALID_COMMAND_QUEUE, .finish_error = CL_INVALID_COMMAND_QUEUE},
    {"amd", "Advanced Micro Devices, Inc.", "Fake", 0x1002, CL_INVALID_COMPILER_OPTIONS,
     .event_state = CL_INVALID_OPERATION},
    {"intel", "Intel(R) Corporation", "Fake", 0x8086, CL_OUT_OF_RESOURCES, .blocking_error = CL_OUT_OF_RESOURCES,
     .event_state = CL_SUBMITTED, .finds_hangs_in_waits = true},
    {"mesa", "Mesa", "Fake", 0x13b5, CL_BUILD_PROGRAM_FAILURE, .blocking_error = CL_OUT_OF_RESOURCES,
     .event_state = CL_OUT_OF_RESOURCES, .new_queues_work = true},
    {"nvidia", "NVIDIA Corporation", "Fake", 0x10de, -9999, .blocking_error = CL_OUT_OF_RESOURCES,
     .finish_error = CL_INVALID_COMMAND_QUEUE, .event_state = CL_OUT_OF_RESOURCES, .blocks_on_pageable_memory = true},
    {"apple", "Apple", "Apple", 0x1027f00, .kernel_error = CL_INVALID_KERNEL, .event_state = CL_INVALID_OPERATION,
     .nanoseconds_per_tick = 125.0 / 3},
};

const vendor *current_vendor(void)
{
    const char *key = getenv("FAKE_VENDOR");
    key = key && *key ? key : imitation_vendor();
    for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++)
        if (strcmp(vendors[i].key, key) == 0)
            return &vendors[i];
    abort();
}

static notes event_states;
static notes working_queues;
static notes page_locked;
static notes written;

fate fate_of_command(cl_command_queue queue, bool blocking)
{
    const vendor *like = current_vendor();
    if (++fake_driver->commands == fake_driver->failing_command)
        return (fate){CL_SUCCESS, fake_driver->failure};
    if (!fake_driver->lost || get_note(&working_queues, queue))
        return (fate){CL_SUCCESS, CL_COMPLETE};
    if (like->finds_hangs_in_waits && (fake_driver->hang_found || blocking)) {
        fake_driver->hang_found = true;
        return (fate){CL_OUT_OF_RESOURCES, CL_COMPLETE};
    }
    return (fate){blocking ? like->blocking_error : like->enqueue_error, like->event_state};
}

void note_event(cl_event event, cl_int state)
{
    set_note(&event_states, event, state);
}

void note_queue(cl_command_queue queue)
{
    set_note(&working_queues, queue, fake_driver->lost && current_vendor()->new_queues_work);
}

cl_int state_of_event(cl_event event)
{
    return fake_driver->lost && !current_vendor()->name ? CL_INVALID_COMMAND_QUEUE
                                                        : (cl_int)get_note(&event_states, event);
}

cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        if (state_of_event(events[i]) == CL_SUBMITTED) {
            note_event(events[i], INTEL_GPU_HANG);
            fake_driver->hang_found = true;
        }
        error = state_of_event(events[i]) == CL_COMPLETE ? error : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return error;
}

cl_int wait_for_queue(void)
{
    return fake_driver->lost ? current_vendor()->finish_error : CL_SUCCESS;
}

void note_page_locked(const void *memory, size_t size)
{
    set_note(&page_locked, memory, (int64_t)size);
}

void note_written(cl_mem buffer, bool is_written)
{
    set_note(&written, buffer, is_written);
}

bool was_written(cl_mem buffer)
{
    return get_note(&written, buffer);
}

bool transfer_blocks(const void *memory)
{
    bool blocks = current_vendor()->blocks_on_pageable_memory && !get_note(&page_locked, memory);
    fake_driver->blocked_transfers += blocks;
    return blocks;
}
