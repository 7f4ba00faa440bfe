/* Programs in SPIR-V, through cl_khr_il_program. */
#ifndef KN_RUNTIME_PROGRAM_SPIRV_H
#define KN_RUNTIME_PROGRAM_SPIRV_H

#include "runtime/driver/device.h"
#include "runtime/source/build_key.h"

/* Tells whether the device takes the SPIR-V of `kiln compile --spirv`, which has 64-bit addresses. */
bool kn_takes_spirv(const kn_device *device);

/* SPIR-V is made with no device's macros and none of its driver's variables. This fails, and says why, if the source
 * might therefore mean something else. The device is NULL when none is known. */
kiln_status kn_spirv_check_source(const kn_build_key *build_key, const kn_device *device);

kiln_status kn_spirv_create_program(cl_program *program, const kn_device *device, cl_context context, kn_span module);

#endif
