/* The tests of a device before its first use: the probe, which has known answers, and the measurement of its speed. */
#ifndef KN_RUNTIME_OPEN_PROBE_H
#define KN_RUNTIME_OPEN_PROBE_H

#include "runtime/driver/device.h"
#include "runtime/isolation/verdict.h"
#include "runtime/program/bundle_file.h"

typedef struct kn_device_test {
    const char *task;  /* Its name in a request to the helper. */
    const char *doing; /* Describes it in a verdict's reason. */
    /* Gives its program, which points into `params`. */
    kiln_program_spec (*spec)(const kn_device *device, kiln_program_params *params);
    kiln_status (*run)(kiln_context *context, kn_verdict *verdict);
} kn_device_test;

extern const kn_device_test kn_known_answers;
extern const kn_device_test kn_measurement; /* measure.c */

/* Finds the test's compiled program for this device in a bundle, which may be NULL. */
const kn_item *kn_test_find(const kn_device_test *test, const kiln_bundle *bundle, const kn_device *device);

/* Runs the test on a bare context, from the bundled item unless that is NULL. It fails only for lack of memory, and
 * puts any other failure in the verdict. */
kiln_status kn_test_run(const kn_device_test *test, kiln_context *context, const kn_item *bundled, kn_verdict *verdict);

#endif
