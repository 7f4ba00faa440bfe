/* What the files of a launch share. */
#ifndef KN_RUNTIME_LAUNCH_LAUNCH_H
#define KN_RUNTIME_LAUNCH_LAUNCH_H

#include "runtime/program/program.h"

/* arguments.c. kn_args_set takes arguments that have passed kn_args_check, and its caller holds the kernel's lock. */

kiln_status kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count);
cl_int kn_args_set(const kiln_kernel *kernel, const kiln_arg *args);

/* launch.c */

/* Checks a range and fixes its local size, so that every slice of it has the same. Where the driver is to pick that,
 * the range stays as it is, and `group` gets what Kiln would pick. */
kiln_status kn_range_fix_group(kiln_range *range, size_t group[3], kiln_kernel *kernel);

#endif
