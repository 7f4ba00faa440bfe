#include "runtime/driver/quirks.h"

#include <stdlib.h>
#include <string.h>

/* These are PCI vendor ids. */
enum {
    VENDOR_NVIDIA = 0x10de,
    VENDOR_INTEL = 0x8086
};

kiln_status kn_quirks_query(kn_quirks *quirks, const kn_device *device)
{
    const kiln_device_info *info = &device->info;
    cl_uint vendor = 0;
    KILN_TRY(kn_cl_status(device->cl->clGetDeviceInfo(device->id, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL),
                          "describe the device"));
    bool is_gpu = info->kind != KILN_DEVICE_CPU;
    bool is_apple_gpu = is_gpu && strcmp(info->platform, "Apple") == 0 && strcmp(info->vendor, "Apple") == 0;
    bool is_pocl = strcmp(info->platform, KN_POCL_PLATFORM) == 0;
    bool is_old_pocl = is_pocl && strtol(info->driver_version, NULL, 10) < 7;
    *quirks = (kn_quirks){.finds_hangs_only_in_waits = is_gpu && vendor == VENDOR_INTEL,
                          .blocks_on_pageable_memory = is_gpu && vendor == VENDOR_NVIDIA,
                          .computes_in_host_pages = info->shares_host_memory && (!is_gpu || vendor == VENDOR_INTEL),
                          .has_private_memory_on_stack = !is_gpu && is_pocl,
                          .copies_need_whole_buffers = is_old_pocl || strcmp(info->platform, "rusticl") == 0,
                          .walks_sub_buffers_unlocked = is_pocl,
                          .keeps_gaps_between_sub_buffers = is_pocl && !is_old_pocl && !is_gpu,
                          .tick_seconds = is_apple_gpu ? 1 / 24e6 : 1e-9};
    return KILN_OK;
}
