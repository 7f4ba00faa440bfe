/* Judging what a device has written, by repeating its launch on the host. */
#ifndef KN_RUNTIME_VERIFY_JUDGE_H
#define KN_RUNTIME_VERIFY_JUDGE_H

#include "runtime/verify/comparison.h"
#include "runtime/verify/copies.h"

#include <kiln/verify.h>

typedef struct kn_judge {
    kiln_kernel *kernel;
    const host_kernel *code;
    kn_host_repetition launch; /* The caller sets its range. */
    kn_copies copies;
    kn_leeway leeway;
    unsigned traits;
    cl_command_queue host_queue;
    struct kn_host_value *values;
    void **addresses;
    size_t *local_bytes;
    kn_comparison *comparisons;
    bool has_host_result;
} kn_judge;

/* Finds the host code, and allocates the copies. Release the judge whether or not this succeeds. */
kiln_status kn_judge_prepare(kn_judge *judge, kiln_kernel *kernel, const kiln_arg *args,
                             const kiln_verify_params *params);

/* Takes copies whose `before` and `device` are filled, and gives KILN_ERR_MISMATCH if no sound device would have left
 * them so. It may be called again for another result of the device. */
kiln_status kn_judge_decide(kn_judge *judge);

void kn_judge_release(kn_judge *judge);

#endif
