/* Programs in SPIR-V, through cl_khr_il_program. */
#ifndef KN_RUNTIME_SPIRV_H
#define KN_RUNTIME_SPIRV_H

#include "runtime/device.h"

/* Whether the device takes what `kiln compile --spirv` makes, which has 64-bit addresses. */
bool kn_takes_spirv(const kn_device *device);

kiln_status kn_spirv_create_program(cl_program *program, const kn_device *device, cl_context context, kn_span module);

#endif
