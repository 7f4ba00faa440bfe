/* OpenCL, opened at run time. Every call goes through a table of functions. */
#ifndef KN_RUNTIME_OPENCL_H
#define KN_RUNTIME_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include "base/error.h"

typedef cl_icd_dispatch kn_cl;

/* The system loader's functions, which last as long as the process. Without a loader this is KILN_ERR_NO_DEVICE. */
kiln_status kn_cl_load(const kn_cl **cl);

/* The status for an OpenCL error code; the message starts with `doing`. */
kiln_status kn_cl_status(cl_int error, const char *doing);

#endif
