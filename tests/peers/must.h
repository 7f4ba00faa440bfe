/* A benchmark ends at its first failure. */
#ifndef KILN_PEERS_MUST_H
#define KILN_PEERS_MUST_H

#include "runtime/driver/opencl.h"

#include <stdlib.h>

static inline void must(kiln_status status)
{
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(EXIT_FAILURE);
    }
}

static inline void must_cl(cl_int error)
{
    must(kn_cl_status(error, "a plain OpenCL call"));
}

#endif
