/* CLBlast's library, in whichever process holds the driver. A build that lacks its header has clblast_absent.c in place
 * of clblast_library.c. */
#ifndef KN_RUNTIME_TUNE_CLBLAST_LIBRARY_H
#define KN_RUNTIME_TUNE_CLBLAST_LIBRARY_H

#include "runtime/driver/opencl.h"
#include "runtime/tune/clblast_routines.h"

typedef struct kn_clblast_library kn_clblast_library;

/* The kiln_buffer handles in a call are not used, so it can go to another process as it is. */
typedef struct kn_clblast_call {
    enum {
        KN_CLBLAST_WORKSPACE,
        KN_CLBLAST_PRODUCT,
        KN_CLBLAST_CONVOLUTION
    } routine;
    kn_clblast_product product;
    kn_clblast_convolution convolution;
} kn_clblast_call;

/* KILN_ERR_UNSUPPORTED says why it cannot be opened. `path` is NULL for the system's. */
kiln_status kn_clblast_library_open(kn_clblast_library **library, const char *path);
void kn_clblast_library_close(kn_clblast_library **library);

/* Returns CLBlast's code. `buffers` are the two inputs, the output and the workspace. A question about the workspace
 * sets `bytes`, and the other routines set `event`. */
cl_int kn_clblast_library_run(const kn_clblast_library *library, cl_command_queue queue, const kn_clblast_call *call,
                              const cl_mem *buffers, cl_event *event, uint64_t *bytes);

#endif
