/* The device's time in each kernel during one run of a workload. The context must be opened with time_kernels. */
#ifndef CLI_WORKLOADS_PROFILE_H
#define CLI_WORKLOADS_PROFILE_H

#include "base/memory.h"

#include <kiln/context.h>

#include <cJSON.h>

/* Notes the timings so far in `before`, which the caller frees in any case. */
kiln_status cli_profile_start(kn_bytes *before, kiln_context *context);

/* Gives the object an array "kernels" of those that have run since, in place of any earlier one. */
kiln_status cli_profile_add(cJSON *object, const kn_bytes *before, kiln_context *context);

/* Prints a line for each element of that array, if the object has one. */
void cli_profile_print(const cJSON *object);

#endif
