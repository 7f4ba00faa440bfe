/* The ways in which a device's driver departs from what the specification lets one expect. */
#ifndef KN_RUNTIME_DRIVER_QUIRKS_H
#define KN_RUNTIME_DRIVER_QUIRKS_H

#include "runtime/driver/device.h"

typedef struct kn_quirks {
    /* Intel's GPU driver looks for a hang only inside a wait. An event that is only polled stays submitted for ever. */
    bool finds_hangs_only_in_waits;
    /* NVIDIA's driver may make a non-blocking transfer wait for the queue, unless the host memory is page-locked. */
    bool blocks_on_pageable_memory;
    /* Kernels are as fast in pages that the host supplies as in the driver's own. Mali copies such pages, and AMD's
     * APUs reach them by a slower path. */
    bool computes_in_host_pages;
    /* PoCL keeps the private memory of a whole group on a thread's stack, and neither reports nor checks its size. */
    bool has_private_memory_on_stack;
    /* Given a sub-buffer, PoCL 3.1 crashes in a rectangle copy or a copy with an image, and rusticl 22.3 copies the
     * wrong bytes into an image. PoCL 7 does neither. */
    bool copies_need_whole_buffers;
    /* To queue a command on a buffer, PoCL 7 goes through its sub-buffers with no lock and no reference, and crashes if
     * another thread frees one. The precautions cost little, so every version of PoCL gets them. */
    bool walks_sub_buffers_unlocked;
    /* For a command on a buffer, PoCL 7 makes a sub-buffer of each gap between the others, and keeps it as long as the
     * buffer. This is set only on CPUs, where sub-buffers that overlap are the same memory. */
    bool keeps_gaps_between_sub_buffers;
    /* The unit of profiling times. Apple's driver for its own GPUs counts ticks of the system's 24 MHz clock. */
    double tick_seconds;
} kn_quirks;

kiln_status kn_quirks_query(kn_quirks *quirks, const kn_device *device);

#endif
